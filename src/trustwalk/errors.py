"""The errors and warnings that trustwalk raises on purpose."""

import sys
import warnings
from collections.abc import Collection
from numbers import Integral


class InputError(ValueError):
    """A file, id or option cannot be used. The message names the cause and the place."""


class PeerError(Exception):
    """The other side sent something wrong, refused, or could not be reached. There is no result."""


class MissingIdsWarning(UserWarning):
    """Some trusted or fake accounts are not in the graph, and the work goes on without them."""


def warn_of_missing_ids(message: str) -> None:
    """Warn at the line that called trustwalk, however deep inside it the ids were looked up."""
    level = 1
    while sys._getframe(level - 1).f_globals.get("__name__", "").startswith("trustwalk."):
        level += 1
    warnings.warn(message, MissingIdsWarning, stacklevel=level)


def check_count(name: str, value: object, least: int, most: int | None = None) -> None:
    """Refuse anything but a whole number from `least` to `most`."""
    if isinstance(value, Integral) and least <= int(value) and (most is None or int(value) <= most):
        return
    span = f"of {least} or more" if most is None else f"from {least} to {most:,}"
    raise InputError(f"{name} must be a whole number {span}, not {value!r}")


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Refuse anything but one of `choices`."""
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
