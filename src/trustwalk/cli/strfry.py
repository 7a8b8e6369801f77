"""`trustwalk strfry-policy`"""

import sys
from typing import Annotated

from typer import Argument, Option

from trustwalk.cli.options import note


def strfry_policy(
    allow_list: Annotated[str, Argument(help="Keys that may write, as 'sybil rank --allow-list' writes them.")],
    allow_kind: Annotated[
        list[int] | None, Option(metavar="KIND", help="Also accept this kind from anyone. Repeat it for several.")
    ] = None,
    addressed_kind: Annotated[
        list[int] | None, Option(metavar="KIND", help="Also accept this kind if it is addressed to an allowed key.")
    ] = None,
    strict: Annotated[bool, Option("--strict", help="Make no exception for follow lists and gift wraps.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Accept everything, and log what would be rejected.")] = False,
) -> None:
    """Filter a strfry relay's events by an allow-list."""
    from trustwalk.strfry import ADDRESSED_KINDS, OPEN_KINDS, WritePolicy

    policy = WritePolicy(
        allow_list,
        open_kinds=[*(allow_kind or ()), *(() if strict else OPEN_KINDS)],
        addressed_kinds=[*(addressed_kind or ()), *(() if strict else ADDRESSED_KINDS)],
        dry_run=dry_run,
        log=note,
    )
    for reply in policy.replies(sys.stdin.buffer):
        sys.stdout.buffer.write(reply)
        sys.stdout.buffer.flush()
