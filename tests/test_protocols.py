import hashlib
import math
import random
import subprocess
import sys

import numpy as np
import pytest

import trustwalk as tw
from trustwalk.protocols import (
    BloomExchange,
    Context,
    PeerError,
    PsiAnswerer,
    PsiAsker,
    Token,
    TokenExchange,
    coordinates,
    estimate_from_sketch,
    exchange,
    fdist,
    make_sketch,
    psi,
)

HERE, THERE = Context(b"ann", b"1" * 16, b"bo", b"2" * 16), Context(b"bo", b"2" * 16, b"ann", b"1" * 16)


def held(names):
    return {name: Token(hashlib.sha256(str(name).encode()).digest()[:16], 0, math.inf) for name in names}


def two_ends(method, one, other, contexts=(HERE, THERE)):
    """Return the function that finishes one side, the message for it, and its own."""
    if method == "psi":
        asker = PsiAsker(one, contexts[0])
        return asker.finish, PsiAnswerer(other, contexts[1]).answer(asker.message), asker.message
    kind = TokenExchange if method == "tokens" else BloomExchange
    here = kind(held(one), contexts[0])
    return lambda message: len(here.finish(message)), kind(held(other), contexts[1]).message, here.message


@pytest.mark.parametrize("method", ["tokens", "bloom", "psi"])
class TestEveryExchange:
    def test_counts_are_exact(self, method):
        rng = random.Random(0)
        lists = [[rng.choices(range(200), k=rng.choice([0, 1, 30, 160])) for _ in "12"] for _ in range(25)]
        for one, other in [("xxxy", "xz"), ("xz", "xxxy"), *lists]:
            finish, message, _ = two_ends(method, one, other)
            assert finish(message) == len(set(one) & set(other))

    def test_bad_messages_give_no_count(self, method):
        replayed = two_ends(method, "xy", "xz", Context.pair(b"ann", b"bo"))[1]
        for spoil in (
            lambda message, own: own,
            lambda message, own: replayed,
            lambda message, own: message[:-7],
            lambda message, own: b"",
            lambda message, own: message + bytes(3_000_000),
            lambda message, own: b"\2" + message[1:],
            lambda message, own: message[:9] + bytes([message[9] ^ 1]) + message[10:],
        ):
            finish, message, own = two_ends(method, "xy", "xz")
            with pytest.raises(PeerError):
                finish(spoil(message, own))
            with pytest.raises(tw.InputError, match="used once"):
                finish(message)

    def test_sizes_are_padded(self, method):
        assert len({len(two_ends(method, range(size), range(size))[1]) for size in (0, 5, 32)}) == 1
        assert len({len(two_ends(method, range(size), range(size))[1]) for size in (97, 104)}) == 1


def resealed(kind, body, context=THERE):
    return exchange.Exchange(context)._seal(kind, body)


def test_a_cheat_gains_nothing_by_sending_tags_back():
    for kind, number in ((TokenExchange, exchange.TOKENS), (BloomExchange, exchange.BLOOM)):
        here = kind(held("xyz"), HERE)
        assert here.finish(resealed(number, here.message[2:-16])) == set()
    with pytest.raises(PeerError, match="too full"):
        BloomExchange(held("x"), HERE).finish(resealed(exchange.BLOOM, b"\xff" * 1024))


def test_tokens_expire_and_count_a_friend_once():
    old, new, expired = Token.new(), Token.new(1), Token.new()._replace(expires=1)
    tokens = {"x": [old, new], "y": expired}
    assert TokenExchange(tokens, HERE).finish(TokenExchange(tokens, THERE).message) == {"x"}
    assert old.secret.hex() not in repr(old) and repr(old.secret) not in repr(old)
    with pytest.raises(tw.InputError, match="public ids"):
        BloomExchange({"x": b"a public id, however long"}, HERE)


def test_psi_refuses_bad_points_and_shuffles(monkeypatch):
    points = exchange.pieces(PsiAsker(range(32), HERE).message[2:-16], 32)
    order_8 = bytes.fromhex("e0eb7a7c3b41b8ae1656e3faf19fc46ada098deb9c32b1fd866205165f49b800")
    for bad in (bytes(32), (1).to_bytes(32, "little"), order_8, points[1]):
        with pytest.raises(PeerError, match=r"low order|twice"):
            PsiAnswerer("x", THERE).answer(resealed(exchange.PSI_QUESTION, b"".join([bad, *points[1:]]), HERE))
    with pytest.raises(PeerError, match="too long"):
        PsiAnswerer("x", THERE).answer(PsiAsker(range(40), HERE).message, budget=32)
    monkeypatch.setattr("secrets.token_bytes", lambda size: b"k" * size)
    questions = (resealed(exchange.PSI_QUESTION, b"".join(order), HERE) for order in (points, points[::-1]))
    assert len({PsiAnswerer(range(32), THERE).answer(question) for question in questions}) == 1


def test_wire_vectors(monkeypatch):
    monkeypatch.setattr("secrets.token_bytes", lambda size: b"k" * size)
    messages = [kind(held(range(32)), HERE).message for kind in (TokenExchange, BloomExchange)]
    messages += [
        *two_ends("psi", range(32), range(32))[1:],
        make_sketch("xyz"),
        coordinates.encode(np.arange(59.0)[None] - 9),
    ]
    assert [(len(message), hashlib.sha256(message).hexdigest()[:16]) for message in messages] == [
        (242, "f7882666f3dc22cc"),
        (1042, "82d1ae4282ce2252"),
        (1266, "80797b42342c5f11"),
        (1042, "5faf4f7b91a86fcc"),
        (256, "5e7a1fa83998393d"),
        (64, "cdcdff5af2c30c89"),
    ]
    assert psi.point_of("x") == psi.point_of(b"x")


@pytest.mark.parametrize(("size", "error"), [(0, 0), (1, 0), (90, 0), (300, 0.1), (1500, 0.2), (20_000, 0.3)])
def test_sketches(size, error):
    sketch = make_sketch(range(size))
    assert len(sketch) == 256
    assert estimate_from_sketch(range(size // 2, 2 * size), sketch) == pytest.approx(size - size // 2, rel=error)
    for bad in (sketch[:-1], b"\2" + sketch[1:], sketch[:4] + b"\xff" * 252):
        with pytest.raises(PeerError):
            estimate_from_sketch("x", bad)


def test_coordinates_must_be_finite_and_bounded():
    vector = np.random.default_rng(0).normal(size=(1, 59))
    message = coordinates.encode(vector)
    assert len(message) == 64 and np.abs(coordinates.decode(message) - vector).max() < 0.03
    for scale in (np.nan, np.inf, 1e9, -1):
        with pytest.raises(PeerError):
            coordinates.decode(message[:1] + np.float32(scale).tobytes() + message[5:])


def test_fdist_follows_the_papers_objective():
    rng = np.random.default_rng(0)
    point, users, others = fdist.Point.start(np.full(8, 5), rng), np.repeat(np.arange(8), 3), rng.integers(8, size=24)
    counts = rng.integers(6, size=24)

    def objective(flat, user):
        u, v, own = np.split(flat, [6, 12])
        loss = fdist.PENALTY / 2 * (u @ u + v @ v)
        for other, count in zip(others[users == user], counts[users == user], strict=True):
            signs, theirs = np.where(np.arange(1, 6) > count, 1, -1), point.thresholds[5 * other : 5 * other + 5]
            loss += np.maximum(1 - signs * (own - u @ point.vectors[other, 6:]), 0).sum()
            loss += np.maximum(1 - signs * (theirs - v @ point.vectors[other, :6]), 0).sum()
        return loss

    def flat(some, user):
        return np.append(some.vectors[user], some.thresholds[5 * user : 5 * user + 5]).astype(float)

    learners = fdist.Learners(point, users, others, counts)
    learners.advance(point)
    for user in range(8):
        start = flat(point, user)
        slopes = [(objective(start + step, user) - objective(start - step, user)) / 2e-6 for step in 1e-6 * np.eye(17)]
        np.testing.assert_allclose(flat(learners.last[0], user), slopes, atol=1e-3)
        assert objective(flat(learners.point, user), user) < objective(start, user)


def test_protocols_load_neither_numba_nor_scipy():
    code = "import sys, trustwalk.peer; sys.exit('numba' in sys.modules or 'scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
