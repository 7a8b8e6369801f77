import asyncio
import logging
import os
import resource
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import AsyncExitStack, closing
from pathlib import Path

import msgspec
import pytest

import trustwalk as tw
from trustwalk.peer import Card, Limits, Peer, channel, friendships, messages
from trustwalk.peer.identity import split_address
from trustwalk.protocols import Token, TokenExchange


class Network(dict):
    """Peers by name. Each is served from its first mention."""

    def __init__(self, folder):
        self.folder, self.served = folder, {}

    async def add(self, names, limits=None):
        for name in names:
            self[name] = Peer.create(self.folder / name, name, limits=limits)
            await self.up(name)

    async def up(self, name):
        self.served[name] = AsyncExitStack()
        await self.served[name].enter_async_context(self[name].serving(round_seconds=None))

    async def down(self, name):
        await self.served.pop(name).aclose()

    async def join(self, *pairs):
        await self.add(sorted({*"".join(pairs)} - set(self)))
        for one, other in pairs:
            await self[one].accept(self[other].invite())

    async def common(self, one, other):
        self[other].allow(self[one].card)
        return "".join(await self[one].common(self[other].card))

    def names(self, name):
        return "".join(friend.name for friend in self[name].friends())

    def dial(self, one, other):
        return channel.dial(self[one]._friendships.secret, Card.parse(self[other].card), Limits())


def networked(test):
    def run(tmp_path, monkeypatch, caplog):
        async def main():
            net = Network(tmp_path)
            net.patch = monkeypatch.setattr
            try:
                await asyncio.wait_for(test(net), 30)
            finally:
                for name in list(net.served):
                    await net.down(name)
            return [row[0] for peer in net.values() for row in peer._store.run("SELECT secret FROM own_tokens")]

        with caplog.at_level(logging.DEBUG, "trustwalk.peer"):
            secrets = asyncio.run(main())
        assert not [record for record in caplog.records if record.levelno >= logging.ERROR]
        assert not any(repr(secret) in caplog.text or secret.hex() in caplog.text for secret in secrets)

    return run


async def soon(condition, seconds=2):
    async with asyncio.timeout(seconds):
        while not condition():
            await asyncio.sleep(0.02)


@networked
async def test_who_gets_an_answer(net):
    await net.join("ac", "ad", "bc", "bd", "be", "cd")
    assert await net["a"].common("C") == ["d"]
    with pytest.raises(tw.PeerError, match="only its friends"):
        await net["a"].common(net["b"].card)
    assert await net.common("a", "b") == "cd"
    assert (net.folder / "a").stat().st_mode & 0o077 == 0
    assert all(path.stat().st_mode & 0o077 == 0 for path in (net.folder / "a").iterdir())


@networked
async def test_invitations_are_used_once(net):
    await net.add("abc")
    invitation, brief = net["a"].invite(), net["a"].invite(0.001)
    await net["b"].accept(invitation)
    for text in (invitation, brief):
        with pytest.raises(tw.PeerError, match="used, has expired"):
            await net["c"].accept(text)
    await net["a"].unfriend("b")
    with pytest.raises(tw.PeerError, match="used"):
        await net["b"].accept(invitation)
    with pytest.raises(tw.InputError, match="whole invitation"):
        await net["c"].accept(invitation[:-6])
    assert net.names("a") == net.names("b") == net.names("c") == "" and not net["a"]._friendships.wallet().secrets


@networked
async def test_names_are_unique_text(net):
    await net.join("ab")
    for number, name in enumerate(["B", "--\x1b[2J\u202ex\n'; DROP TABLE friends"]):
        with closing(Peer.create(net.folder / str(number), "x")) as other:
            await other._revise(name=name)
            await other.accept(net["a"].invite())
    assert [friend.name for friend in net["a"].friends()] == ["B-2", "[2J x '; DROP TABLE friends", "b"]


@networked
async def test_unfriending_with_friends_offline(net):
    await net.join("ab", "ac", "ad", "ax")
    (kept,) = net["x"]._friendships.wallet().secrets
    await net.down("d")
    await net["a"].unfriend("x")
    assert net.names("x") == "" and not net["x"]._friendships.wallet().secrets
    await net.join("ae")
    assert [await net.common(*pair) for pair in ("bc", "db", "de")] == ["a"] * 3

    async def ex_friend_finds():
        net["b"].allow(net["x"].card)
        async with net.dial("x", "b") as line:
            exchange = TokenExchange({"a": Token(kept, 0, time.time() + 99)}, line.context)
            return exchange.finish((await line.ask(messages.Common(exchange.message), messages.Common)).tags)

    assert await ex_friend_finds() == {"a"}
    await net.up("d")
    await soon(lambda: all(kept not in net[name]._friendships.wallet().secrets for name in "bcde"))
    assert await ex_friend_finds() == set() and await net.common("d", "b") == "a"


@networked
async def test_news_reaches_those_who_return(net):
    await net.join("ab", "ac", "ax", "xc")
    net.patch(friendships, "GRACE", 1)
    for name in "bx":
        await net.down(name)
    await net["a"].unfriend("x")
    await soon(lambda: len(net["a"]._store.run("SELECT * FROM own_tokens")) == 1)  # It expired, with b still away.
    await net.down("a")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    await net["a"].announce(address)
    for name in "bxa":
        await net.up(name)
    await soon(lambda: net.names("x") == "c" and Card.parse(net["b"].friends()[0].card).address == address)
    assert await net.common("b", "c") == "a" and await net["b"].common("a") == []


@networked
async def test_a_crash_after_any_commit_heals(net):
    class CrashError(BaseException):
        pass

    for commits in range(1, 5):
        await net.add(pair := f"{commits}{'.abcd'[commits]}")
        one, store, left = net[pair[0]], net[pair[0]]._store, [commits]
        await net.down(pair[0])

        def run(sql, *values, real=store.run, left=left):
            rows = real(sql, *values)
            left[0] -= sql == "COMMIT"
            if sql == "COMMIT" and not left[0]:
                raise CrashError
            return rows

        store.run = run
        with pytest.raises(CrashError):
            await one.accept(net[pair[1]].invite())
        await net.up(pair[0])
        await soon(lambda pair=pair: all(len(net[name]._friendships.wallet().secrets) == 1 for name in pair))


@networked
async def test_discovery(net):
    await net.join("ac", "ad", "bc", "bd", "de", "dq", "bz")
    with pytest.raises(tw.InputError, match="discovery is off"):
        await net["a"].suggest()
    for name in "abcdez":
        await net[name].set_discovery(True, private_addresses=name != "e")
    for _ in range(3):
        for name in "abcdez":
            await net[name].discover()
    assert [(one.name, one.count) for one in await net["a"].suggest(confirm=5)] == [("b", 2), ("e", 1)]  # Never q.
    assert {one.count for one in await net["e"].suggest(confirm=5)} == {None} and not net["e"]._store["rounds"]
    with pytest.raises(tw.PeerError, match="only its friends"):
        await net["z"].common(net["a"].card)

    signed = net["q"]._store["card"]
    forged = signed[:64] + msgspec.msgpack.encode(msgspec.structs.replace(Card.stored(signed), shareable=True))
    honest = net["c"]._discovery.introductions_for(net["a"]._friendships.key)
    for card in (signed, forged):
        net["c"]._discovery.introductions_for = lambda key, card=card: messages.Introductions([card], honest.hint)
        await net["a"]._discovery._ask(Card.parse(net["c"].card))
        assert "q" not in [one.name for one in await net["a"].suggest()]


def test_which_addresses_are_public():
    hidden = (
        "127.0.0.1 10.1.2.3 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 ::1 fe80::1 fd00::1 ::ffff:10.0.0.1 64:ff9b::a00:1"
    )
    assert not any(map(channel.is_public, hidden.split())) and channel.is_public("1.2.3.4")


@networked
async def test_abuse_is_refused_while_a_friend_is_served(net):
    await net.add("a", Limits(connections=8, idle_seconds=1, queries_per_peer=30))
    await net.join("ab", "ac", "bc")
    place = split_address(net["a"].address)

    async def connect(tls=True):
        options = {"ssl": channel.client_tls(), "server_hostname": ""} if tls else {}
        return channel.Channel(*await asyncio.open_connection(*place, **options), Limits(idle_seconds=3))

    async def is_dropped(line):
        assert await net["b"].common("a") == ["c"]
        start = time.monotonic()
        with pytest.raises(tw.PeerError):
            await line.receive(messages.Common)
        line.writer.transport.abort()
        return time.monotonic() - start < 2

    with pytest.raises(tw.PeerError, match="another key"):
        async with channel.dial(
            net["b"]._friendships.secret,
            msgspec.structs.replace(Card.parse(net["c"].card), address=net["a"].address),
            Limits(),
        ):
            pass
    stalled, sent = [await connect(number % 2) for number in range(20)], []
    assert await is_dropped(stalled[0]) and await is_dropped(stalled[-2])
    first = await connect()
    first.send = lambda *frames, send=first.send: sent.extend(frames) or send(*frames)
    await first.greet_server(net["c"]._friendships.secret, net["a"]._friendships.key)
    await first.ask(messages.Common(TokenExchange({}, first.context).message), messages.Common)
    for misbehave in (
        lambda line: line.send(*sent),
        lambda line: line.writer.write(b"\0\0\0\2\xc1\xc1"),
        lambda line: line.writer.write(b"\x7f" * 9),
    ):
        await (line := await connect()).receive(messages.Challenge)
        misbehave(line)
        assert await is_dropped(line)
    async with net.dial("c", "a") as line:
        with pytest.raises(tw.PeerError, match="could not read"):
            await line.ask(sent[1], messages.Common)
    with pytest.raises(tw.PeerError, match="too many queries"):
        for _ in range(40):
            await net["c"].common("a")
    assert await net["b"].common("a") == ["c"]
    for line in (*stalled, first):
        line.writer.transport.abort()


def test_commands(run, tmp_path):
    cards = {name: run("peer", "init", "--home", name, "--name", name).out.strip() for name in "abc"}
    run("peer", "init", "--home", "a", "--name", "x").refused("never replaced")
    run("peer", "common", cards["a"], "--home", "b").refused("cannot reach a at 127.0.0.1")
    command = [sys.executable, "-m", "trustwalk", "peer"]
    with subprocess.Popen([*command, "serve", "--home", "a"], stderr=subprocess.PIPE) as server:
        try:
            assert b"listening on 127.0.0.1" in server.stderr.readline()
            run("peer", "serve", "--home", "a").refused("cannot listen")
            for name in "bc":
                assert (
                    run(
                        "peer", "accept", "-", "--home", name, stdin=run("peer", "invite", "--home", "a").out.encode()
                    ).code
                    == 0
                )
            assert run("peer", "common", cards["a"], "--home", "b", "--json").json["count"] == 0
            assert "reveal links" in run("peer", "discovery", "on", "--home", "a").out
            assert run("peer", "unfriend", "a", "--home", "b").code == 0
            assert run("peer", "friends", "--home", "a").out == "c\n"
        finally:
            server.terminate()

    def fill_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    full = subprocess.run(
        [*command, "invite", "--home", "c"],
        capture_output=True,
        preexec_fn=fill_disk,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert (full.returncode, full.stdout) == (2, b"") and b"disk full" in full.stderr
    with closing(sqlite3.connect(tmp_path / "c" / "peer.sqlite")) as database:
        database.execute("PRAGMA user_version = 2")
    run("peer", "friends", "--home", "c").refused("version 2")


def test_a_stored_version_1_home_opens(run, tmp_path):
    (tmp_path / "home").mkdir()
    with closing(sqlite3.connect(tmp_path / "home" / "peer.sqlite")) as database:
        database.executescript((Path(__file__).parent / "stored" / "peer-1.sql").read_text())
    assert run("peer", "friends", "--home", "home").out == "bo\n"
    assert Card.parse(run("peer", "card", "--home", "home").out).name == "ann"


def test_the_example_network():
    printed = subprocess.check_output(
        [sys.executable, Path(__file__).parent.parent / "examples" / "small_network.py"], text=True
    )
    assert printed.splitlines() == [
        "ann and bo share ['cy', 'di']",
        "ann might know bo with 2 in common",
        "ann might know ed with 1 in common",
    ]
