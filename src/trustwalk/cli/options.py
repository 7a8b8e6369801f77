"""The options that commands share."""

import sys
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

import trustwalk as tw
from trustwalk.cli.progress import watch_jobs

if TYPE_CHECKING:
    from trustwalk.walks.policies import LengthOptions


def file_option(help_text: str, *names: str) -> Any:
    return Option(*names, metavar="FILE", help=help_text)


Nodes = Annotated[str | None, file_option("Only these accounts, one id a line.")]
Trusted = Annotated[
    str | None, file_option("Accounts known to be genuine. Suspects, and those cut off by them, are left out.")
]
Seed = Annotated[int | None, Option(min=0, metavar="N", help="Repeat a run: one seed gives the same bytes.")]
Threads = Annotated[int | None, Option(min=1, max=1024, metavar="N", help="Threads to use.  [default: all cores]")]
Json = Annotated[bool, Option("--json", help="Print the summary as one JSON object, and nothing else.")]
Lazy = Annotated[bool, Option("--lazy", help="Stay put half the time, so that bipartite components mix too.")]
Walk = Annotated[Literal["simple", "metropolis"], Option(help="The 'metropolis' walk does not favour hubs.")]
NodeOrFixed = Annotated[Literal["node", "fixed"], Option(help="'fixed' takes --length hops from every account.")]
Memory = Annotated[str | None, Option(metavar="SIZE", help="The most to use, such as 3GB.  [default: what is free]")]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to run on, or 'local'.")]
MaxLength = Annotated[int, Option(metavar="N", help="A node that needs more hops is 'capped'.")]
EPSILON_HELP = "How far from mixed a walk may end: a total variation distance between 0 and 1."


def read_ids(path: str | None, graph: "tw.Graph") -> list[Any] | None:
    return None if path is None else tw.read_ids(path, graph)


def read_trusted(path: str | None, graph: "tw.Graph") -> list[Any] | None:
    return None if path is None else tw.read_ids(path, graph, allow_missing=True)


def note(text: str) -> None:
    print(f"note: {text}", file=sys.stderr)


@dataclass(frozen=True)
class Input:
    """A graph file, and how to read it."""

    graph: Annotated[str, Argument(metavar="GRAPH", help="A graph file, or - for standard input.")]
    edges: Annotated[
        Literal["friends", "follows"] | None, Option(help="What a row means.  [default: what the file says]")
    ] = None
    format: Annotated[
        str | None, Option(metavar="NAME", help="Such as edgelist, metis or nostr.  [default: found]")
    ] = None
    header: Annotated[bool | None, Option("--header/--no-header", help="Whether the first row names the columns.")] = (
        None
    )
    source: Annotated[str | None, Option(metavar="COLUMN", help="The first id column, by name or number.")] = None
    target: Annotated[str | None, Option(metavar="COLUMN", help="The second id column.")] = None
    separator: Annotated[str | None, Option(metavar="CHAR", help="What stands between cells.")] = None
    verify: Annotated[bool, Option("--verify/--no-verify", help="Check Nostr signatures, unless your relay did.")] = (
        True
    )

    def read(self, *, for_info: bool = False, for_trust: bool = False) -> "tw.Graph":
        watch_jobs()
        graph = tw.read_graph(
            self.graph,
            edges=self.edges,
            format=self.format,
            verify=self.verify,
            header=self.header,
            source=self.source,
            target=self.target,
            separator=self.separator,
            allow_ambiguous=for_info,
        )
        if not for_info:
            for text in graph.remarks():
                note(text)
        return graph.usable(for_trust=True) if for_trust else graph


def on_cluster(address: str | None, threads: int | None) -> AbstractContextManager[Any]:
    from trustwalk.cluster import connect

    return nullcontext() if address is None else connect(address, threads)


def checkpoints() -> str:
    """Return the folder in which long runs keep their finished pieces, and have them say when they resume."""
    import logging

    from platformdirs import user_cache_dir

    log = logging.getLogger("trustwalk.checkpoints")
    log.setLevel(logging.INFO)
    log.handlers = [logging.StreamHandler()]
    log.handlers[0].setFormatter(logging.Formatter("note: %(message)s"))
    return user_cache_dir("trustwalk")


@dataclass(frozen=True)
class Lengths:
    """How long walks are."""

    length: Annotated[int | None, Option(metavar="N", help="The hops of each walk, for --policy fixed.")] = None
    epsilon: Annotated[float | None, Option(metavar="X", help=f"{EPSILON_HELP}  [default: 0.25]")] = None
    mean_length: Annotated[
        float | None, Option(metavar="N", help="Pick the epsilon at which walks take N hops on average.")
    ] = None
    lengths: Annotated[str | None, file_option("A saved table from 'mixing', in place of computing one.")] = None
    trusted: Trusted = None
    max_length: MaxLength = 2000
    memory: Memory = None

    @property
    def files(self) -> tuple[str | None, ...]:
        return self.lengths, self.trusted

    def options(self, graph: "tw.Graph", *, walk: str = "simple", lazy: bool = False) -> "LengthOptions":
        trusted = read_trusted(self.trusted, graph)
        saved = None if self.lengths is None else tw.read_lengths(self.lengths, graph, trusted=trusted)
        return {
            "trusted": trusted,
            "lazy": lazy,
            "walk": walk,
            "length": self.length,
            "lengths": saved,
            "epsilon": 0.25 if saved is not None and self.epsilon is None else self.epsilon,
            "mean_length": self.mean_length,
            "max_length": self.max_length,
            "memory": self.memory,
            "checkpoints": checkpoints(),
        }
