"""Where a result goes: a file, a pipe, JSON or a summary for people."""

import json
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import trustwalk as tw
from trustwalk.cli.options import Json, Threads, file_option, note
from trustwalk.cli.progress import close_display
from trustwalk.errors import InputError, MissingIdsWarning
from trustwalk.files import check_writable
from trustwalk.report.findings import cell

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
            check_file(self.output, *inputs)

    def deliver(self, result: "Result", describe: Describe, **more: Any) -> None:
        """Write the table, and the summary with `more` keys. Beside a piped table, that goes to standard error."""
        piped = self.output is None and not self.json and not sys.stdout.isatty()
        summary = result.summary() | {"notes": result.graph.remarks()} | more
        if self.output is not None:
            result.write(self.output, threads=self.threads)
        elif piped:
            result.write_csv(sys.stdout.buffer, threads=self.threads)
        show(summary, describe, as_json=self.json, aside=piped)
        if self.output is None and not self.json and not piped:
            print("\nAdd -o FILE to save the table.")


@dataclass(frozen=True)
class ReportedOutput(Output):
    report: Annotated[str | None, file_option("Also write a page of plots, as one .html file.")] = None

    def check(self, kind: "type[Result]", *inputs: str | None) -> None:
        super().check(kind, *inputs)
        check_file(self.report, *inputs, self.output)

    def deliver(self, result: "Result", describe: Describe, **more: Any) -> None:
        if self.report is not None:
            tw.write_report(result, self.report)
        super().deliver(result, describe, **more)


def check_file(output: str | None, *others: str | None) -> None:
    """Refuse an output that cannot be written, or that is one of the command's other files."""
    if output is None:
        return
    check_writable(output)
    for path in map(Path, filter(None, others)):
        if path.resolve() == Path(output).resolve() or (
            path.exists() and Path(output).exists() and path.samefile(output)
        ):
            raise InputError(f"{output} is also an input or another output: choose another name")


def show(summary: Summary, describe: Describe, *, as_json: bool = False, aside: bool = False) -> None:
    close_display()
    print(json.dumps(summary) if as_json else "\n".join(describe(summary)), file=sys.stderr if aside else sys.stdout)


@contextmanager
def warnings_as_notes() -> Iterator[None]:
    """Print each of the library's own warnings once, as a note."""
    noted: set[str] = set()
    show_other = warnings.showwarning

    def show_warning(message: Warning | str, category: type[Warning], *place: Any, **more: Any) -> None:
        if not issubclass(category, MissingIdsWarning):
            show_other(message, category, *place, **more)
        elif str(message) not in noted:
            noted.add(str(message))
            note(str(message))

    with warnings.catch_warnings(action="always", category=MissingIdsWarning):
        warnings.showwarning = show_warning
        yield


def counts(tally: dict[str, int]) -> str:
    """Spell out the counts that are not zero, as in `3 isolated, 2 capped`."""
    return ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in tally.items() if count) or "none"


def columns(records: Sequence[Summary]) -> Iterator[str]:
    """Lay records out as a table."""
    table = [[name.replace("_", " ") for name in records[0]], *([*map(cell, record.values())] for record in records)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)


def within(estimate: Summary) -> str:
    """Spell out a mean, and its interval if it has one."""
    return ("{mean:.2f} ({low:.2f} to {high:.2f})" if estimate["low"] < estimate["high"] else "{mean:.2f}").format(
        **estimate
    )
