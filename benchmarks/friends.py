"""Common friends: speed against openmined.psi, accuracy, leaks, and FDist's own comparisons."""

import hashlib
import math
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
from scipy.sparse.linalg import svds

import trustwalk as tw
from benchmarks.common import OUT, command, load, matrix, path_of, plot, tabled, timed
from benchmarks.peers import environment
from trustwalk.friends.evaluate import Trial
from trustwalk.friends.methods import Bloom, Fdist, Psi, Tokens
from trustwalk.protocols import BloomExchange, Context, PsiAnswerer, PsiAsker, PsiList, Token, TokenExchange, fdist
from trustwalk.protocols.psi import point_of

GRAPHS = ("ego-facebook", "epinions")


def psi_count(one, other) -> int:
    here, there = Context.pair(b"one", b"other")
    asker = PsiAsker(one, here)
    asker.finish(answer := PsiAnswerer(other, there).answer(asker.message))
    return len(asker.message) + len(answer)


def token_count(*held) -> int:
    one, other = map(TokenExchange, held, Context.pair(b"one", b"other"))
    assert one.finish(other.message) == other.finish(one.message)
    return len(one.message) + len(other.message)


@tabled
def exchanges():
    """Both sides' work on one thread, as a multiple of openmined.psi's speed, and both sides' bytes."""
    for size in (100, 1000, 10_000):
        call = [environment("openmined.psi"), "-P", Path(__file__).with_name("psi_peer.py"), str(size)]
        peer, peer_bytes = map(float, subprocess.check_output(call).split())
        lists, tokens = (range(size), range(size // 2, size + size // 2)), [Token.new() for _ in range(2 * size)]
        warm, psi_bytes = timed(psi_count, *map(PsiList, lists))
        quick, token_bytes = timed(
            token_count, *({friend: tokens[friend] for friend in some} for some in lists), repeats=9
        )
        yield {
            "friends": size,
            "openmined bytes": peer_bytes,
            "psi x": peer / warm,
            "psi x, cold": peer / timed(psi_count, *lists, repeats=2)[0],
            "psi bytes": psi_bytes,
            "tokens x": peer / quick,
            "tokens bytes": token_bytes,
        }


@tabled
def accuracy():
    """`friends evaluate` on 10,000 pairs. Coordinates train for 30 rounds."""
    for name in (*GRAPHS, "slashdot"):
        for row in tw.evaluate_common_friends(
            load(name), methods=("sketch", "fdist", "coordinates"), pairs=10_000
        ).records:
            yield {"graph": name, **{key: value for key, value in row.items() if key not in ("pairs", "ms_per_pair")}}


@tabled
def training():
    """The whole command, for thirty rounds of all users of Epinions."""
    (OUT / "pairs.csv").write_text("source,target\n1,2\n")
    for method in ("fdist", "coordinates"):
        seconds, memory = command(
            "friends", "estimate", path_of("epinions"), "--pairs", OUT / "pairs.csv", "--method", method
        )
        yield {"method": method, "seconds": seconds, "GB": memory}


@tabled
def leaks():
    """Testing all of ego-Facebook's ids against 20 users' messages, alone and with a tenth of all tokens."""
    network = Trial.of(load("ego-facebook"), 10, 0, 1).network
    everyone, users = range(len(network.csr)), range(0, 4000, 200)
    public = {node: Token(hashlib.sha256(b"%d" % node).digest()[:16], 0, math.inf) for node in everyone}
    secret, points = Tokens(network, 0), [point_of(label) for label in network.graph.labels.objects]

    def tested(kind, token_of, guesses, user):
        here, there = Context.pair(b"user", b"spy")
        message = kind({friend: token_of(friend) for friend in network.csr.neighbours(user).tolist()}, here).message
        return kind(guesses, there).finish(message)

    def overheard(user):
        message = PsiAsker(Psi(network, 0).friends(user), Context.pair(b"user", b"spy")[0]).message
        return {node for node in everyone if points[node] in message}

    tenth = public | {node: secret.token(node) for node in everyone[::10]}
    attacks = {"Bloom filter of public ids": partial(tested, BloomExchange, public.get, public), "psi": overheard}
    for name, kind in (("tokens", TokenExchange), ("bloom", BloomExchange)):
        attacks[name] = partial(tested, kind, secret.token, public)
        attacks[f"{name}, holding a tenth"] = partial(tested, kind, secret.token, tenth)
    for name, attack in attacks.items():
        found = {(user, node) for user in users for node in attack(user)}
        real = {(user, node) for user in users for node in network.csr.neighbours(user).tolist()}
        held = {pair for pair in real if pair[1] % 10 == 0}
        yield {
            "message": name,
            "recovered": len(found & real) / len(real),
            "false": len(found - real),
            "just the tenth": found == held,
        }


def landmark_mds(trial: Trial) -> np.ndarray:
    """Embed counts as distances to 32 landmarks in 6 dimensions, and place the others by those distances."""
    nodes = np.arange(len(trial.network.csr))
    marks = trial.network.rng(5).choice(nodes, fdist.NEIGHBOURS, replace=False)
    squares = np.square(trial.network.counts(marks, np.tile(nodes, (len(marks), 1))), dtype=float)
    squares[np.arange(len(marks)), marks] = 0
    centring = np.eye(len(marks)) - 1 / len(marks)
    values, vectors = np.linalg.eigh(-centring @ squares[:, marks] @ centring / 2)
    axes = vectors[:, -fdist.DIMENSIONS :] / np.sqrt(np.maximum(values[-fdist.DIMENSIONS :], 1e-9))
    places = -(squares.T - squares[:, marks].mean(axis=1)) @ axes / 2
    return np.rint(np.linalg.norm(places[trial.sharing[:, 0]] - places[trial.sharing[:, 1]], axis=1))


def matrix_fac(trial: Trial) -> np.ndarray:
    """The best rank-6 factors of the whole count matrix, which only a centre could compute."""
    vectors, values, _ = svds(matrix(trial.network.graph), fdist.DIMENSIONS, rng=0)
    return np.rint(np.maximum((vectors[trial.sharing[:, 0]] * vectors[trial.sharing[:, 1]]) @ values**2, 0))


@tabled
def paper():
    """FDist's Figures 1 to 4. Bytes are for 32 neighbours, with 20-byte ids and 2,048-bit ciphertexts."""
    rates, exact, rounds = (1e-2, 1e-4, 1e-6, 1e-8), {}, {}
    for name in GRAPHS:
        trial = Trial.of(load(name), 3000, 0, None)
        bloom, runs = Bloom(trial.network, 0), {}
        for rate in rates:
            bloom.exchange = partial(BloomExchange, false_positives=rate)
            counts, sent = bloom.estimate(trial.sharing)
            runs[rate] = np.mean(counts == trial.truth(trial.sharing)), sent.mean() / 2
        errors = {count: Fdist(trial.network, count).estimate(trial.sharing) for count in (1, 3, 10, 30)}
        for place, title in enumerate(("share exact", "bytes")):
            exact.setdefault(title, {})[name] = rates, [run[place] for run in runs.values()]
        rounds[name] = list(errors), [trial.nmae(estimates) for estimates, _ in errors.values()]
        friends = trial.network.csr.degrees[trial.sharing[:, 1]].mean() * fdist.NEIGHBOURS
        yield {
            "graph": name,
            "bloom exact": runs[1e-6][0],
            "NMAE: 10 rounds": rounds[name][1][2],
            "30 rounds": rounds[name][1][3],
            "LandmarkMDS": trial.nmae(landmark_mds(trial)),
            "MatrixFac": trial.nmae(matrix_fac(trial)),
            "bytes: FDist": errors[30][1].mean() * fdist.NEIGHBOURS,
            "Bloom": runs[1e-6][1] * fdist.NEIGHBOURS,
            "Talash": 20 * friends,
            "polynomial PSI": 256 * friends,
        }
    plot("fdist-1", exact, "false positives", "", xscale="log")
    plot("fdist-2", {"Convergence": rounds}, "rounds", "NMAE")


PARTS = [exchanges, accuracy, training, leaks, paper]
