"""Five peers on one machine make friends, count the friends that they share, and find new ones."""

import asyncio
import tempfile
from contextlib import AsyncExitStack, closing
from pathlib import Path

from trustwalk.peer import Peer

FRIENDSHIPS = [("ann", "cy"), ("ann", "di"), ("bo", "cy"), ("bo", "di"), ("di", "ed")]


async def main() -> None:
    async with AsyncExitStack() as stack:
        folder, peers = Path(stack.enter_context(tempfile.TemporaryDirectory())), {}
        for name in ("ann", "bo", "cy", "di", "ed"):
            peers[name] = stack.enter_context(closing(Peer.create(folder / name, name)))
            await stack.enter_async_context(peers[name].serving())
            await peers[name].set_discovery(True, private_addresses=True)
        for one, other in FRIENDSHIPS:
            await peers[one].accept(peers[other].invite())

        print("ann and bo share", await peers["ann"].common(peers["bo"].card))
        for suggestion in await peers["ann"].suggest(confirm=2):
            print("ann might know", suggestion.name, "with", suggestion.count, "in common")


asyncio.run(main())
