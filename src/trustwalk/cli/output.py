"""Where a result goes: a file, a pipe, JSON or a summary for people."""

import json
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from trustwalk.cli.options import Json, Threads, file_option
from trustwalk.cli.progress import close_display
from trustwalk.errors import InputError

if TYPE_CHECKING:
    from trustwalk.results import Result

Summary = dict[str, Any]
Describe = Callable[[Summary], Iterable[str]]


@dataclass(frozen=True)
class Output:
    output: Annotated[str | None, file_option("Write the table as .csv, .parquet or .jsonl.", "-o", "--output")] = None
    json: Json = False
    threads: Threads = None

    def check(self, kind: "type[Result]", *inputs: str | None) -> None:
        """Refuse a bad output path before any work is done."""
        if self.output is not None:
            from trustwalk.formats.tables import check_output

            check_output(self.output, kind.endings)
            spare_inputs(self.output, *inputs)

    def deliver(self, result: "Result", describe: Describe) -> None:
        """Write the table and the summary. Beside a table in a pipe, the summary goes to standard error."""
        piped = self.output is None and not self.json and not sys.stdout.isatty()
        summary = result.summary() | {"notes": result.graph.remarks()}
        if self.output is not None:
            result.write(self.output, threads=self.threads)
        elif piped:
            result.write_csv(sys.stdout.buffer, threads=self.threads)
        show(summary, describe, as_json=self.json, aside=piped)
        if self.output is None and not self.json and not piped:
            print("\nAdd -o FILE to save the table.")


def spare_inputs(output: str, *inputs: str | None) -> None:
    """Refuse to write over a file that the command reads."""
    for path in inputs:
        if path is not None and Path(path).exists() and Path(output).exists() and Path(output).samefile(path):
            raise InputError(f"{output} is also an input: choose another name for the output")


def show(summary: Summary, describe: Describe, *, as_json: bool = False, aside: bool = False) -> None:
    close_display()
    print(json.dumps(summary) if as_json else "\n".join(describe(summary)), file=sys.stderr if aside else sys.stdout)


def counts(tally: dict[str, int]) -> str:
    """Spell out the counts that are not zero, as in `3 isolated, 2 capped`."""
    return ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in tally.items() if count) or "none"
