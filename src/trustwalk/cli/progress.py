"""A progress bar on standard error, for work that takes more than a moment."""

import sys
import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_PATIENCE = 0.5
_started = time.monotonic()
_bars: list["Progress"] = []


def watch_jobs() -> None:
    """Show every job from now on, if standard error is a terminal."""
    from trustwalk.jobs import watcher

    if sys.stderr.isatty():
        watcher.set(_show)


def _show(title: str, done: float, total: float) -> None:
    if not _bars:
        if time.monotonic() - _started < _PATIENCE:
            return
        from rich.console import Console
        from rich.progress import Progress

        _bars.append(Progress(console=Console(stderr=True), transient=True, redirect_stdout=False))
        _bars[0].start()
    bar = _bars[0]
    if bar.tasks and bar.tasks[0].description != title:
        bar.remove_task(bar.task_ids[0])
    bar.update(bar.task_ids[0] if bar.tasks else bar.add_task(title), completed=done, total=total)


def close_display() -> None:
    """Remove the bar and give the cursor back."""
    while _bars:
        _bars.pop().stop()
