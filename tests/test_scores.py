"""The scores of each ranking method, against dense matrices."""

import math

import networkx as nx
import numpy as np
import pytest
import twins
from rankings import ALLOWED, HONEST, admitted, column, rank, rows_of

import trustwalk as tw
from trustwalk.markov.draws import draw
from trustwalk.ranking.rank import BASELINES

# Baselines


@pytest.mark.parametrize("method", ["sybilrank", "sybilscar", "pagerank"])
def test_a_baseline_sets_no_quota_aside(knit, method):
    assert admitted(rank(knit, method=method), knit) == HONEST


@pytest.mark.parametrize("method", BASELINES)
def test_a_low_score_under_a_baseline_is_unknown_and_not_suspect(mixed, method):
    summary = rank(mixed, method=method).summary()
    assert summary["reasons"]["low_score"] > 0
    assert summary["verdicts"]["unknown"] == summary["reasons"]["low_score"] + 1
    assert (summary["verdicts"]["suspect"], summary["crowds"]) == (0, [])


def test_followers_admits_whoever_has_two_and_so_a_whole_crowd(command, mixed):
    rows = rows_of(command(mixed, "--method", "followers"))
    assert (float(rows["small20"]["score"]), rows["small20"]["verdict"]) == (10, "genuine")
    assert (float(rows["leaf0"]["score"]), rows["leaf0"]["reason"]) == (1, "low_score")


def dense(network):
    """Entry (i, j) is 1 if i follows j."""
    return nx.to_numpy_array(network, weight=None)


def slow_followers(follows, trusted, fake):
    return np.delete(follows, fake, axis=0).sum(axis=0)


def slow_hops(follows, trusted, fake):
    inner = {*trusted, *np.flatnonzero(follows[trusted].any(axis=0))} - set(fake)
    return follows[list(inner)].sum(axis=0)


def slow_sybilrank(follows, trusted, fake):
    step = follows / np.maximum(follows.sum(axis=1), 1)[:, None]
    step[fake] = 0
    linked = np.count_nonzero((follows + follows.T).any(axis=0))
    trust = np.linalg.matrix_power(step, math.ceil(math.log2(linked + 1)))[trusted].mean(axis=0)
    return trust / np.maximum(follows.sum(axis=0), 1)


def slow_sybilscar(follows, trusted, fake, rounds=5, keep=False):
    prior = np.array([0.1 * (node in trusted) - 0.1 * (node in fake) for node in range(len(follows))])
    beliefs = prior
    for _ in range(rounds):
        heard = beliefs @ follows / follows.sum(axis=1).mean()
        beliefs = np.clip(prior + heard + (beliefs if keep else 0), -0.5, 0.5)
    return beliefs


def small_case(seed):
    """Odd seeds give follows, and even ones friendships."""
    network = twins.clustered_network(seed, directed=seed % 2)
    *trusted, fake = [node for node in network if len(network[node]) > 2][:5]
    unreached = sorted(set(network) - twins.reached_from(network, trusted, [fake]))
    return network, trusted, [fake], unreached


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    ("method", "twin", "settings"),
    [
        ("followers", slow_followers, {}),
        ("hops", slow_hops, {}),
        ("sybilrank", slow_sybilrank, {}),
        ("sybilscar", slow_sybilscar, {}),
        ("sybilscar", slow_sybilscar, {"rounds": 10, "keep": True}),
    ],
)
def test_a_baseline_matches_its_dense_twin(method, twin, settings, seed):
    network, trusted, fake, unreached = small_case(seed)
    expected = twin(dense(network), trusted, fake, **settings)
    expected[unreached] = 0
    expected[fake] = expected.min()
    scores = column(rank(network, trusted, fake=fake, method=method, **settings), "score")
    np.testing.assert_allclose([scores[node] for node in network], expected, atol=1e-12)


def iterated_pagerank(network, trusted, fake):
    """Whatever is not passed on, at a dead end or a known fake too, starts again at the trusted accounts."""
    follows = dense(network)
    step = 0.85 * follows / np.maximum(follows.sum(axis=1), 1)[:, None]
    step[fake] = 0
    restart = np.isin(list(network), trusted) / len(trusted)
    ranks = restart
    for _ in range(200):
        passed = ranks @ step
        ranks = passed + (1 - passed.sum()) * restart
    return ranks


def check_pagerank(network, trusted, fake):
    expected = iterated_pagerank(network, trusted, fake)
    expected[fake] = 0
    graph = tw.Graph.from_networkx(network)
    ranking = tw.rank_accounts(graph, trusted=trusted, fake=fake, method="pagerank", seed=0)
    np.testing.assert_allclose(ranking.score, expected, atol=1e-7)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(30))
def test_pagerank_on_friendships_with_known_fakes_matches_a_power_iteration(seed):
    rng = np.random.default_rng(seed)
    network = nx.gnm_random_graph(30, int(rng.choice([15, 40, 120])), seed)
    linked = rng.permutation([node for node in network if network[node]]).tolist()
    check_pagerank(network, linked[:2], linked[2 : 3 + seed % 4])
    check_pagerank(network, linked[:1], list(network[linked[0]]))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("trusted", "fake"), [(0, 1), (1, 0)])
def test_one_trusted_account_whose_only_friend_is_a_known_fake_is_ranked(trusted, fake):
    network = nx.path_graph(2)
    check_pagerank(network, [trusted], [fake])
    ranking = tw.rank_accounts(tw.Graph.from_networkx(network), trusted=[trusted], fake=[fake], seed=0)
    assert column(ranking, "verdict") == {trusted: "trusted", fake: "suspect"}


# The score


def slow_circle_walk(network, genuine, fake):
    """The walk that crosses a friendship with its weight over the degree, and is lost at a known fake."""
    friends = twins.friendships(network)
    kinds = {tie: kind for tie, kind in twins.tie_kinds(network).items() if friends.has_edge(*tie)}
    usual = np.array([kind for (node, _), kind in kinds.items() if genuine[node]])
    levels = max(0.002, np.mean(usual == 0) ** 3), max(0.04, np.mean(usual <= 1) ** 3), 1
    step = np.zeros((len(network),) * 2)
    for (a, b), kind in kinds.items():
        step[a, b] = min(1, levels[kind] + 0.05 / min(friends.degree[a], friends.degree[b])) / friends.degree[a]
    step += np.diag(1 - step.sum(axis=1))
    step[fake] = 0
    return step


def slow_reach(network, genuine, fake, seed):
    """Each account's chance to be at a landmark, over that of a mixed walk, as a mean over some hop counts."""
    friends = dense(twins.friendships(network))
    degrees = friends.sum(axis=1)
    region = degrees * genuine
    step = slow_circle_walk(network, genuine, fake)
    rng = np.random.default_rng(seed)
    landmarks = draw(region, 64, rng)
    probes = draw(region, 512, rng)
    shares = []
    lengths = []
    for block in landmarks[0::2], landmarks[1::2]:
        readings = []
        enough = 400
        hops = 12
        while True:
            chances = np.linalg.matrix_power(step, hops)[:, block]
            readings.append((chances * region.sum() / degrees[block]).mean(axis=1))
            if np.median(readings[-1][probes]) >= 0.5:
                enough = min(enough, max(5 * hops, 56))
            if hops >= enough:
                break
            hops += hops // 4 * 2
        shares.append(np.minimum(np.mean(readings, axis=0), 1))
        lengths.append(hops)
    reach = np.mean(shares, axis=0)
    for _ in range(4):
        reach = 0.3 * reach + 0.7 * friends @ reach / np.maximum(degrees, 1)
        reach[fake] = 0
    return reach, max(lengths)


def slow_reach_by_follows(network, reach, trusted, fake):
    follows = dense(network)
    one_way = follows * (1 - follows.T)
    friends = (follows * follows.T).sum(axis=1)
    following = np.maximum(follows.sum(axis=1), 1)
    own = reach * friends
    own[trusted] = following[trusted]
    inflow = np.zeros(len(reach))
    for _ in range(6):
        inflow = np.minimum((own + 0.85 * inflow) / following, 1) @ one_way
        inflow[fake] = 0
    support = friends + inflow + 0.2
    reach = reach + (1 - reach) * inflow / support
    gaps = (one_way * np.maximum(reach[:, None] - 2 * reach[None, :], 0)).sum(axis=1)
    return reach * support / (support + gaps)


def slow_pagerank(network, trusted, fake):
    follows = dense(network)
    step = follows / np.maximum(follows.sum(axis=1), 1)[:, None]
    step[fake] = 0
    visits = np.linalg.inv(np.eye(len(step)) - 0.85 * step)[trusted].sum(axis=0)
    return visits / visits.sum()


@pytest.mark.parametrize("seed", range(8))
def test_overlap_matches_dense_matrix_powers(seed):
    network, trusted, fake, unreached = small_case(seed)
    ranking = tw.rank_accounts(tw.Graph.from_networkx(network), trusted=trusted, fake=fake, seed=seed)
    verdicts = column(ranking, "verdict")
    genuine = np.array([verdicts[node] in ALLOWED for node in network])
    reach, hops = slow_reach(network, genuine, fake, seed)
    reach[trusted] = 1
    if network.is_directed():
        reach = slow_reach_by_follows(network, reach, trusted, fake)
    ranks = slow_pagerank(network, trusted, fake)
    usual = np.exp(np.average(np.log(ranks[genuine]), weights=reach[genuine]))
    share = 0.5 if network.is_directed() else 0.2
    expected = reach * (1 - share + share * ranks / (ranks + usual))
    expected[[node for node, crowd in column(ranking, "crowd").items() if crowd]] /= 4
    expected[unreached] = 0
    np.testing.assert_allclose(ranking.score, expected, atol=2e-3)
    assert ranking.walk_length == hops
