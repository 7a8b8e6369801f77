"""`trustwalk peer`"""

import sys
from collections.abc import Callable, Coroutine
from contextlib import closing
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from trustwalk.cli.options import Json, note
from trustwalk.cli.output import show

if TYPE_CHECKING:
    from trustwalk.peer import Peer

Home = Annotated[str, Option(metavar="FOLDER", envvar="TRUSTWALK_HOME", help="Where this peer keeps its state.")]
CardText = Annotated[str, Argument(metavar="CARD", help="A card, or - to read it from standard input.")]

_GIVES_AWAY = """Discovery is on. This is what it gives away:
- Friends pass your card, with your name and address, to their friends, who so learn that you are their friend.
- Friends of friends get answers, so they learn which friends they share with you.
- They get your coordinates, and pass them on. Coordinates reveal links."""


def _with(home: str, action: Callable[["Peer"], Any], **limits: int) -> Any:
    import asyncio

    from trustwalk.peer import Limits, Peer

    with closing(Peer(home, Limits(**limits))) as peer:
        return asyncio.run(result) if isinstance(result := action(peer), Coroutine) else result


def _pasted(text: str) -> str:
    return sys.stdin.buffer.read(8192).decode(errors="replace") if text == "-" else text


def _say(json: bool, summary: dict[str, Any], *lines: str) -> None:
    show(summary, lambda _: lines, as_json=json)


def init(
    home: Home,
    name: Annotated[str, Option(help="What friends will call you.")],
    address: Annotated[
        str | None, Option(metavar="HOST:PORT", help="Where peers reach you.  [default: a port on loopback]")
    ] = None,
    answer: Annotated[Literal["friends", "anyone"], Option(help="Who may count common friends with you.")] = "friends",
    json: Json = False,
) -> None:
    """Create an identity, and print its public card."""
    from trustwalk.peer import Peer

    Peer.create(home, name, address=address, answer=answer).close()
    card(home, json=json)


def card(
    home: Home,
    address: Annotated[str | None, Option(metavar="HOST:PORT", help="Move here first, and tell friends.")] = None,
    json: Json = False,
) -> None:
    """Print your public card."""
    if address is not None:
        _with(home, lambda peer: peer.announce(address))
        note("restart 'peer serve' to listen there")
    _say(json, {"card": (text := _with(home, lambda peer: peer.card))}, text)


def serve(
    home: Home,
    listen: Annotated[str | None, Option(metavar="HOST:PORT", help="Listen here, not at the card's address.")] = None,
    round_seconds: Annotated[float, Option(min=0.01, metavar="S", help="Between rounds of discovery.")] = 60,
    queries_per_peer: Annotated[int, Option(min=1, metavar="N", help="The most from one peer in a minute.")] = 120,
    queries: Annotated[int, Option(min=1, metavar="N", help="The most from all peers in a minute.")] = 3000,
) -> None:
    """Answer other peers until stopped."""
    import asyncio

    async def run(peer: "Peer") -> None:
        async with peer.serving(listen=listen, round_seconds=round_seconds):
            note(f"listening on {listen or peer.address}")
            await asyncio.Event().wait()

    _with(home, run, queries_per_peer=queries_per_peer, queries=queries)


def invite(
    home: Home, hours: Annotated[float, Option(metavar="H", help="How long it is good for.")] = 168, json: Json = False
) -> None:
    """Print a secret, single-use invitation."""
    _say(json, {"invitation": (text := _with(home, lambda peer: peer.invite(hours * 3600)))}, text)


def accept(
    invitation: Annotated[
        str, Argument(metavar="INVITE", help="Give - to read it from standard input, unseen by others.")
    ],
    home: Home,
    json: Json = False,
) -> None:
    """Take up an invitation. Its maker's peer must be running."""
    name = _with(home, lambda peer: peer.accept(_pasted(invitation)))
    _say(json, {"name": name}, f"You and {name} are now friends.")


def unfriend(name: str, home: Home, json: Json = False) -> None:
    """End a friendship, on both sides."""
    _with(home, lambda peer: peer.unfriend(name))
    _say(json, {"name": name}, "Unfriended. Those who are offline will hear while 'peer serve' runs.")


def friends(home: Home, json: Json = False) -> None:
    """List your friends."""
    listed = _with(home, lambda peer: peer.friends())
    confirmed, pending = ([friend.name for friend in listed if friend.pending == state] for state in (False, True))
    if pending:
        note(f"not yet confirmed: {', '.join(pending)}")
    if json or confirmed:
        _say(json, {"count": len(confirmed), "friends": confirmed, "pending": pending}, *confirmed)


def allow(
    card: CardText,
    home: Home,
    undo: Annotated[bool, Option("--undo", help="Stop answering it.")] = False,
    json: Json = False,
) -> None:
    """Answer this card's owner, though not a friend."""
    _with(home, lambda peer: peer.allow(_pasted(card), allowed=not undo))
    _say(json, {"allowed": not undo}, "No longer allowed." if undo else "Allowed.")


def common(card: CardText, home: Home, json: Json = False) -> None:
    """Find the friends that you share with a card's owner, or with a friend by name. They learn them too."""
    names = _with(home, lambda peer: peer.common(_pasted(card)))
    _say(json, {"count": len(names), "friends": names}, f"Common friends: {len(names)}", *names)


def discovery(
    state: Annotated[Literal["on", "off"], Argument()],
    home: Home,
    private_addresses: Annotated[
        bool, Option("--private-addresses", help="Also dial passed-on cards at private and loopback addresses.")
    ] = False,
    json: Json = False,
) -> None:
    """Take part in finding friends of friends, or stop."""
    _with(home, lambda peer: peer.set_discovery(state == "on", private_addresses=private_addresses))
    text = _GIVES_AWAY if state == "on" else "Discovery is off. What others have learned, they keep."
    _say(json, {"discovery": state == "on", "notice": text}, text)


def suggest(
    home: Home,
    count: Annotated[int, Option(min=1, metavar="K", help="Suggestions to show.")] = 10,
    confirm: Annotated[int, Option(min=0, metavar="K", help="Check the best K by an exact exchange.")] = 0,
    json: Json = False,
) -> None:
    """Rank friends of friends by the friends that you share."""
    found = _with(home, lambda peer: peer.suggest(count, confirm=confirm))
    lines = [
        f"{one.name}: {f'about {one.estimate:.0f}' if one.count is None else one.count} in common, "
        f"through {', '.join(one.introduced_by[:3])}\n  {one.card}"
        for one in found
    ]
    _say(
        json,
        {"suggestions": list(map(asdict, found))},
        *lines or ["Nobody yet: friends and their friends need discovery on."],
    )


COMMANDS = init, card, serve, invite, accept, unfriend, friends, allow, common, discovery, suggest
