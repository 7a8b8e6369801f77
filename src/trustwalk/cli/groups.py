"""Lets a command take a dataclass of options as one parameter, so that shared options stand once."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from typing import Any

import typer


def add_command(app: typer.Typer, function: Callable[..., None]) -> None:
    """Add `function` to `app`, with an option for each field of its dataclass parameters."""
    own = inspect.signature(function).parameters
    groups: dict[str, Any] = {name: item.annotation for name, item in own.items() if is_dataclass(item.annotation)}
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @wraps(function)
    def command(**values: Any) -> None:
        built = {name: group(**{field: values.pop(field) for field in fields[name]}) for name, group in groups.items()}
        function(**built, **values)

    # The command's own options come first in its help, after the graph.
    flat = [item for name, item in own.items() if name not in groups]
    flat += [item for name in reversed(groups) for item in fields[name].values()]
    flat.sort(key=lambda item: item.name != "graph")
    command.__signature__ = inspect.Signature([item.replace(kind=item.KEYWORD_ONLY) for item in flat])  # type: ignore[attr-defined]
    command.__annotations__ = {item.name: item.annotation for item in flat}
    app.command()(command)
