"""The `trustwalk` command. Modules here load the library on use, so that `--help` is quick."""

import gc
import os
import signal
import sys
from collections.abc import Callable
from types import FrameType

import typer

from trustwalk.cli import convert, demo, friends, info, mixing, peer, relay, release, strfry, sybil, walk
from trustwalk.cli.groups import add_command
from trustwalk.cli.output import warnings_as_notes
from trustwalk.cli.progress import close_display
from trustwalk.errors import InputError, PeerError
from trustwalk.files import discard_partial_files


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("trustwalk"))
        raise typer.Exit


def _group(help_text: str) -> typer.Typer:
    return typer.Typer(
        help=help_text,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


app = _group("Trust and privacy on social graphs, by random walks of the right length.")


@app.callback()
def _options(version: bool = typer.Option(False, "--version", callback=_version, help="Show the version.")) -> None:
    pass


def _add(parent: typer.Typer, *commands: Callable[..., None]) -> typer.Typer:
    for command in commands:
        add_command(parent, command)
    return parent


_add(
    app,
    demo.demo,
    info.info,
    convert.convert,
    convert.generate,
    mixing.mixing,
    walk.walk,
    release.release,
    release.release_audit,
    strfry.strfry_policy,
)
app.add_typer(_add(_group("Catch fake accounts."), sybil.rank, sybil.admit, sybil.evaluate), name="sybil")
app.add_typer(_add(_group("Choose anonymous relays."), relay.pick, relay.audit), name="relay")
app.add_typer(_add(_group("Simulate counting common friends."), friends.estimate, friends.evaluate), name="friends")
app.add_typer(_add(_group("Be one user on a real network of peers."), *peer.COMMANDS), name="peer")


def _stop(number: int, _frame: FrameType | None) -> None:
    """Exit at once. An exception could be lost inside the compiler, or wait for a busy thread."""
    discard_partial_files()
    close_display()
    os._exit(128 + number)


def run(arguments: list[str]) -> int:
    """Run one command, and return its exit code."""
    try:
        with warnings_as_notes():
            code = app(arguments or ["--help"], "trustwalk", standalone_mode=False)
        sys.stdout.flush()
        return int(code or 0)
    except typer.TyperException as error:
        problem = error.format_message()
    except (InputError, PeerError) as error:
        problem = str(error)
    except BrokenPipeError:
        return 141
    except MemoryError:
        problem = "there is not enough memory for this job"
    except OSError as error:
        problem = f"{error.filename or 'input or output'}: {error.strerror or error}"
    finally:
        close_display()
    print("trustwalk:", " ".join(problem.splitlines()), file=sys.stderr)
    return 2


def main() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop)
    if sys.argv[1:2] != ["peer"]:  # A peer runs for long, and must outlive one that hangs up.
        gc.set_threshold(500_000)  # Loading the libraries makes many objects, and little garbage.
        # A reader such as `head` may leave early, and that is no error. A cluster's socket closing would be.
        if hasattr(signal, "SIGPIPE") and not any(word.startswith("--cluster") for word in sys.argv):
            signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Our own threads do the work, and idle ones of its spin.
    code = run(sys.argv[1:])
    gc.freeze()  # Or exiting would walk through every object.
    sys.exit(code)
