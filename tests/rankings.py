"""What the tests of the ranking share: small cases, planted crowds, and ways to read a result."""

import csv
import io
from collections import Counter
from functools import cache
from html.parser import HTMLParser
from itertools import product
from typing import NamedTuple

import networkx as nx
import numpy as np
import twins

import trustwalk as tw
from trustwalk.ranking.ties import Ties
from trustwalk.ranking.ways import Partition

NODES = 100
SEEDS = range(12)
HONEST = 1200
TRUSTED = list(range(100, 1100, 50))
ALLOWED = ("trusted", "genuine")


class Case(NamedTuple):
    follows: nx.DiGraph
    kinds: dict
    reached: set
    ties: Ties


def case_of(network, trusted, fake=()):
    ties = Ties(tw.Graph.from_networkx(network), np.sort(trusted), np.array(fake, int), threads=1)
    return Case(network.to_directed(), twins.tie_kinds(network), twins.reached_from(network, trusted, fake), ties)


@cache
def random_case(seed):
    """Odd seeds give follows, and even ones friendships."""
    network = twins.clustered_network(seed, directed=seed % 2)
    *trusted, fake = [node for node in network if len(network[node]) > 2][:6]
    return case_of(network, trusted, [fake])


def nodes_in(mask):
    return set(np.flatnonzero(mask).tolist())


def sets_of(partition):
    return [nodes_in(partition.group == number) for number in range(partition.count)]


def rough_communities(case, rng):
    """A partition that mostly keeps to the communities. Some accounts are in no group, and the last group is empty."""
    communities = nx.community.louvain_communities(case.follows.to_undirected(), seed=0)
    group = np.empty(NODES, np.int32)
    for number, community in enumerate(communities):
        group[list(community)] = number
    strays = rng.random(NODES) < 0.15
    group[strays] = rng.integers(-1, len(communities), strays.sum())
    return Partition(group, len(communities) + 1)


def shuffled(graph, seed=0):
    """The same accounts and links in another order, so that fakes do not come last and side by side."""
    order = np.random.default_rng(seed).permutation(graph.node_count)
    place = np.argsort(order)
    labels = tw.Graph.from_edges([], edges="friends", nodes=graph.labels.take(order)).labels
    ends = place[graph.follows.sources()], place[graph.follows.indices]
    return tw.Graph.from_nodes(labels, *ends, edges=graph.direction)


def rank(network, trusted=TRUSTED, **options):
    graph = network if isinstance(network, tw.Graph) else tw.Graph.from_networkx(network)
    return tw.rank_accounts(shuffled(graph), trusted=trusted, **{"seed": 0} | options)


def column(ranking, name):
    table = ranking.to_dict()
    return dict(zip(table["node"], table[name], strict=True))


def tally(ranking, accounts, name="verdict"):
    values = column(ranking, name)
    return Counter(values[account] for account in accounts)


def admitted(ranking, accounts):
    return len(set(ranking.allowed()) & set(accounts))


def add_crowd(network, name, size, givers, links=5):
    """Add fakes on a ring, and a way in from each of `givers` to a different fake. Return the fakes."""
    fakes = [f"{name}{number}" for number in range(size)]
    for number, step in product(range(size), range(1, links + 1)):
        network.add_edge(fakes[number], fakes[(number + step) % size])
        network.add_edge(fakes[(number + step) % size], fakes[number])
    network.add_edges_from(zip(givers, fakes[::7], strict=False))
    return fakes


def rows_of(ran):
    return {row["node"]: row for row in csv.DictReader(io.StringIO(ran.out))}


class Page(HTMLParser):
    """A report's tags, and the cells of the table under each heading."""

    def __init__(self, path):
        super().__init__()
        self.tags = set()
        self.tables = {}
        self._text = ""
        self._rows = []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self._text = ""
        if tag == "tr":
            self._rows.append([])

    def handle_data(self, text):
        self._text += text

    def handle_endtag(self, tag):
        if tag == "h3":
            self._rows = self.tables[self._text] = []
        if tag in ("th", "td"):
            self._rows[-1].append(self._text)
