"""The parts that keep a crowd, or one greedy visitor, from spoiling it for the rest."""

import contextlib
import shutil
import socket
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
import trio
from starlette.responses import Response

from arena.errors import InputError
from arena.league.acts import close_submissions
from arena.league.private_paths import PrivatePaths
from arena.league.submissions import Submission, arrivals_since
from arena.progress import ignore
from arena.web.server import connections, middleware
from arena.web.server.check_queue import in_turn
from arena.web.server.connections import network_of, read_public_url
from arena.web.server.refusals import AtOnce, RateLimit, Refusal
from arena.web.server.serve import ServeOptions, serve
from tests.support import FIRST_MOVE_BOT, needs
from tests.web.server.serving import edit_config, make_league

GET = b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n"


def test_an_allowance_comes_back_evenly():
    clock = SimpleNamespace(now=0.0)
    limit = RateLimit("tries", 3, 30, lambda: clock.now)
    for _ in range(3):
        limit.spend("ann")
    with pytest.raises(Refusal, match="try again in 10 seconds") as refused:
        limit.spend("ann")
    assert (refused.value.status, refused.value.headers) == (429, {"Retry-After": "10"})
    limit.spend("bob")
    clock.now = 10
    limit.spend("ann")
    with pytest.raises(Refusal):
        limit.spend("ann")


def test_places_are_limited_for_each_and_in_all():
    places = AtOnce("downloads", 1, 2)
    with places.holding("ann"):
        with pytest.raises(Refusal), places.holding("ann"):
            pass
        with places.holding("bob"), pytest.raises(Refusal), places.holding("cy"):
            pass
    with places.holding("ann"):
        pass


def test_one_entrant_cant_hog_the_queue():
    pending = [
        Submission(id=id, entrant=entrant, arrived="", kind="upload") for id, entrant in enumerate([7, 7, 7, 8, 9, 8])
    ]
    assert [one.id for one in in_turn(pending, {})] == [0, 3, 4, 1, 5, 2]
    assert [one.id for one in in_turn(pending[1:], {7: 100.0})] == [3, 4, 1, 5, 2]


def test_an_ipv6_network_is_one_visitor():
    assert network_of("2001:db8:0:1::1") == network_of("2001:db8:0:1:ffff::2") != network_of("2001:db8:0:2::1")
    assert network_of("::ffff:192.0.2.1") == "192.0.2.1"


def test_the_public_address_is_read_as_a_browser_would():
    assert read_public_url(" HTTPS://Example.org:443/Contest// ") == "https://example.org/Contest/"
    assert read_public_url("http://[::1]:8080") == "http://[::1]:8080/"
    for wrong in ("example.org", "https://example.org/a;b", "https://me@example.org", "https://example.org/?a", ""):
        with pytest.raises(InputError, match="--url"):
            read_public_url(wrong)


def test_paths_are_hidden_and_a_bots_own_files_keep_their_names():
    hide, folder = PrivatePaths(Path("my league")).hide, Path("my league").resolve()
    assert hide(f'File "{folder}/versions/0003-ann-v2/built/lib/bot.py", line 3') == 'File "lib/bot.py", line 3'
    assert hide(f"{folder}/uploads/12/bot.zip is damaged") == "bot.zip is damaged"
    assert hide(f"{Path.home()}/.cargo/bin") == ".../.cargo/bin"


@contextlib.asynccontextmanager
async def bare_server(app):
    with connections.listen("127.0.0.1", 0) as listening:
        port = listening.getsockname()[1]
        async with trio.open_nursery() as nursery:
            nursery.start_soon(connections.serve_connections, app, listening)
            with trio.fail_after(60):
                yield lambda source="127.0.0.1": trio.open_tcp_stream("127.0.0.1", port, local_address=source)
            nursery.cancel_scope.cancel()


async def read_to_end(stream):
    received = b""
    async with stream:
        with contextlib.suppress(trio.BrokenResourceError):
            async for data in stream:
                received += data
    return received


async def test_a_crowd_of_idle_connections_pushes_out_only_its_own(monkeypatch):
    monkeypatch.setattr(connections, "MOST_CONNECTIONS", 10)
    monkeypatch.setattr(connections, "HEADER_SECONDS", 600)
    async with bare_server(Response("hello")) as connect:
        patient = await connect()
        crowd = [await connect("127.0.0.2") for _ in range(40)]
        assert [await read_to_end(stream) for stream in crowd[:31]] == [b""] * 31
        for stream in (patient, await connect()):
            await stream.send_all(GET)
            assert (await stream.receive_some()).startswith(b"HTTP/1.1 200")


async def test_unfinished_headers_and_nonsense_end_only_their_own_connection(monkeypatch):
    monkeypatch.setattr(connections, "HEADER_SECONDS", 0.2)
    async with bare_server(Response("hello")) as connect:
        for sent in (GET[:20], b"\x16\x03\x01" * 9, b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + b"\xff" * 99):
            await (stream := await connect()).send_all(sent)
            assert b"hello" not in await read_to_end(stream)


async def test_a_client_that_doesnt_read_is_dropped(monkeypatch):
    monkeypatch.setattr(connections, "STALL_SECONDS", 0.2)
    ended = trio.Event()

    async def app(scope, receive, send):
        try:
            await Response(bytes(64 << 20))(scope, receive, send)
        finally:
            ended.set()

    async with bare_server(app) as connect:
        await (stream := await connect()).send_all(GET)
        await ended.wait()
        assert len(await read_to_end(stream)) < 64 << 20


@contextlib.asynccontextmanager
async def served_here(lines="", **options):
    make_league("contest", lines)
    ready = trio.Event()
    found = SimpleNamespace()

    def on_ready(context):
        found.context = context
        ready.set()

    async with trio.open_nursery() as nursery:
        nursery.start_soon(serve, Path("contest"), ServeOptions(port=0, jobs=1, **options), ignore, on_ready)
        await ready.wait()
        url = f"http://127.0.0.1:{found.context.address.port}/"
        async with httpx.AsyncClient(base_url=url, timeout=60, trust_env=False) as client:
            with trio.fail_after(120):
                yield client, found.context
        nursery.cancel_scope.cancel()


async def join(client, name, code=None, **headers):
    return await client.post("api/entrants", json={"name": name, "code": code}, headers=headers)


@needs("bwrap")
async def test_a_classroom_fits_behind_one_address_and_a_guesser_doesnt():
    async with served_here('join_code = "spring"', url="https://example.org") as (client, context):
        for seat in range(60):
            assert seat % 3 or (await join(client, f"pupil {seat}", "sprnig")).status_code == 403
            assert (await join(client, f"pupil {seat}", "spring")).status_code == 201
        key = (await join(client, "last", "Spring")).json()["key"]
        context.limits.wrong_codes._clock = context.limits.wrong_keys._clock = lambda: 0.0
        guesser = {"X-Forwarded-For": "192.0.2.1, 192.0.2.7"}
        statuses = [(await join(client, "x", f"guess {n}", **guesser)).status_code for n in range(51)]
        assert statuses == [403] * 50 + [429]
        assert (await join(client, "x", "spring", **guesser)).status_code == 429
        assert (await join(client, "x", "spring", **{"X-Forwarded-For": "192.0.2.1"})).status_code == 201

        wrong = [(await client.get("api/me", headers={"Authorization": "Bearer 0"})).status_code for _ in range(51)]
        assert wrong == [401] * 50 + [429]
        signed_in = await client.post("signin", data={"key": key})
        assert "; Secure" in signed_in.headers["Set-Cookie"]
        assert context.contest.league.sandbox().build_access.refused == ("example.org",)


async def test_a_full_disk_a_slow_upload_and_the_servers_own_trouble(monkeypatch):
    async with served_here('sandbox = false\njoin = "open"') as (client, context):
        client.headers["Authorization"] = f"Bearer {(await join(client, 'ann')).json()['key']}"
        with monkeypatch.context() as patch:
            patch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=800 << 20))
            assert (await client.post("api/submissions", files={"file": ("a.py", "x")})).status_code == 507

        with monkeypatch.context() as patch:
            patch.setattr(middleware, "BODY_SECONDS", 0.1)
            stream = await trio.open_tcp_stream("127.0.0.1", context.address.port)
            await stream.send_all(b"POST /signin HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\nkey=")
            assert b"came too slowly" in await read_to_end(stream)

        async def state():
            return (await client.get("api/submissions/1")).json()

        Path("contest/versions").rmdir()
        await client.post("api/submissions", files={"file": ("a.py", FIRST_MOVE_BOT)})
        while not context.contest.checks.troubles:
            await trio.sleep(0.05)
        assert "will be tried again" in context.contest.checks.troubles[0]
        assert (await state())["state"] in ("queued", "checking")
        close_submissions(context.contest.league)
        Path("contest/versions").mkdir()
        while (await state())["state"] in ("queued", "checking"):
            await trio.sleep(0.05)
        assert (await state())["state"] == "accepted"
        assert len(arrivals_since(context.contest.store, 1, "")) == 1
        assert (await client.get("healthz", headers={"Host": "rebound.example"})).status_code == 403


async def test_a_league_without_the_sandbox_is_for_this_machine_alone():
    make_league("contest", "sandbox = false")
    for options in (ServeOptions(host="0.0.0.0", port=0), ServeOptions(port=0, url="https://example.org")):
        with pytest.raises(InputError, match="sandbox = false"):
            await serve(Path("contest"), options, ignore, ignore)


@needs("bwrap")
async def test_the_sandbox_cant_be_turned_off_while_it_is_public():
    async with served_here(url="https://example.org") as (_, context):
        edit_config("contest", "sandbox = false")
        while not context.contest.settings.trouble:
            await trio.sleep(0.05)
        assert context.contest.league.sandbox()


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="another with --port"):
        connections.listen(*taken.getsockname())
