"""The rule as a pure function, and the proxy against servers that these tests start."""

import http.server
import json
import socket
import subprocess
import sys
import threading
from ipaddress import ip_address
from pathlib import Path

import pytest

from arena import values
from arena.dominoes import Rules
from arena.dominoes.limits import Limits
from arena.play import build_network as build_access
from arena.play import build_proxy
from arena.play.build_network import BuildAccess
from arena.play.commands import Command
from arena.play.launch import Conditions
from arena.play.mirrors import own_mirrors, usual_registries
from arena.play.sandbox import Sandbox
from tests.support import FIRST_MOVE_BOT, arena, needs, write

OWN = [ip_address("10.1.2.3"), ip_address("2001:db8::7")]
FETCH = """
import http.client, json, os, socket, sys, urllib.parse, urllib.request

def plain(port):
    return urllib.request.urlopen(f"http://127.0.0.1:{port}/file?a=1").read()

def ask(connection):
    connection.request("GET", "/file?a=1")
    return connection.getresponse().read()

def tunnel(port):
    connection = http.client.HTTPConnection(urllib.parse.urlsplit(os.environ["HTTPS_PROXY"]).netloc)
    connection.set_tunnel("127.0.0.1", port)
    return ask(connection)

def direct(port):
    return ask(http.client.HTTPConnection("127.0.0.1", port))

def works(way, port):
    try:
        return way(port) == b"/file?a=1" * 50_000
    except OSError:
        return False

ways = [[way.__name__ for way in (plain, tunnel, direct) if works(way, int(port))] for port in sys.argv[1:]]
with open("ways.json", "w") as file:
    json.dump([ways, dict(os.environ)], file)
"""


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.send_response(404 if self.path.endswith((".pom", ".jar")) else 200)
        self.end_headers()
        self.wfile.write(self.path.encode() * 50_000)

    def do_CONNECT(self):
        self.server.asked.append((self.path, self.headers["Proxy-Authorization"]))
        self.send_response(403)
        self.end_headers()

    def log_message(self, *details):
        pass


@pytest.fixture
def servers():
    with (
        http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as one,
        http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as other,
    ):
        for server in (one, other):
            server.asked = []
            threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield one, other
        for server in (one, other):
            server.shutdown()


def build(access, *command):
    for folder in ("bot", "scratch"):
        Path(folder).mkdir(exist_ok=True)
    bot = Command(list(map(str, command)), Path("bot").resolve(), building=True)
    words = Sandbox(build_access=access).wrap(bot, Path("scratch").resolve())
    return subprocess.run(words, env={}, capture_output=True, text=True, timeout=120)


def fetch(access, servers):
    said = build(access, sys.executable, "-c", FETCH, *(server.server_port for server in servers)).stderr
    return *json.loads(Path("bot/ways.json").read_text()), said


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "127.8.9.10", "::1", "0.0.0.0", "0.1.2.3", "::", "169.254.7.7", "fe80::1", "fe80::1%eth0"),
        *("10.1.2.3", "2001:db8::7", "2001:db8::7%2", "224.0.0.1", "ff02::1", "255.255.255.255"),
        *("::ffff:127.0.0.1", "::ffff:10.1.2.3", "::ffff:169.254.7.7", "::127.0.0.1", "64:ff9b::10.1.2.3"),
    ],
)
def test_our_own_and_local_addresses_are_refused_however_they_are_written(address):
    assert BuildAccess().address_refusal(ip_address(address), OWN)


@pytest.mark.parametrize(
    "address", ["10.1.2.4", "192.168.0.5", "172.20.0.1", "100.64.0.9", "fd00::8", "64:ff9b::10.9.9.9"]
)
def test_the_local_network_is_refused(address):
    assert "private" in BuildAccess().address_refusal(ip_address(address), OWN)


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::93.184.216.34"])
def test_public_addresses_pass(address):
    assert not BuildAccess().address_refusal(ip_address(address), OWN)


def test_only_port_443_and_the_mirrors_pass_unless_a_list_replaces_the_rule():
    mirrors = [("a.example", 8443), ("b.example", 80)]
    assert [port for port in (22, 80, 443, 8443) if not BuildAccess().port_refusal("a.example", port, mirrors)] == [
        443,
        8443,
    ]
    listed = BuildAccess((("a.example", 8080),))
    assert not listed.port_refusal("a.example", 8080, mirrors)
    assert not listed.address_refusal(OWN[0], OWN)
    assert listed.port_refusal("a.example", 443, mirrors)
    assert listed.port_refusal("a.example", 8443, mirrors)
    assert listed.port_refusal("b.example", 8080, mirrors)
    assert BuildAccess(()).port_refusal("a.example", 443, mirrors)


def test_mirrors_are_read_from_the_tools_own_variables():
    variables = {
        "GOPROXY": "https://Go.example/x,http://10.0.0.5:81,direct",
        "PIP_INDEX_URL": "http://me:pw@[fd00::1]/simple",
    }
    assert own_mirrors(variables) == [("go.example", 443), ("10.0.0.5", 81), ("fd00::1", 80)]


def test_uv_names_its_registry():
    host, port = next(usual_registries())
    assert "." in host
    assert port == 443


def test_hosts_are_read_as_people_write_them():
    typed = [" Mirror.Example. ", "10.0.0.5:8080", "[2001:DB8:0::1]:81", "https://a.example/simple", "http://b.example"]
    read = ("mirror.example", 443), ("10.0.0.5", 8080), ("2001:db8::1", 81), ("a.example", 443), ("b.example", 80)
    assert values.hosts(typed) == read
    assert values.hosts("a.example") == (("a.example", 443),)


@pytest.mark.parametrize(
    "item", ["", "a:0", "a:70000", "a:b", "*.example", "a, b", "10.0.0.0/8", "ftp://a", 443, "::1"]
)
def test_what_is_not_a_host_is_refused(item):
    with pytest.raises(ValueError, match="list of hosts"):
        values.hosts([item])


def test_a_clusters_addresses_are_added_without_making_other_conditions():
    conditions = Conditions(Rules(), Limits(), Sandbox(build_access=BuildAccess(refused=("a",))))
    assert conditions.refusing(["b"]).sandbox.build_access.refused == ("a", "b")
    assert conditions.refusing(["b"]) == conditions
    assert Conditions(Rules(), Limits(), Sandbox()).refusing(["b"]).sandbox.build_access is None


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433"])
def test_a_name_is_judged_by_the_address_that_it_has(host, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as server:
        monkeypatch.setattr(build_access, "HTTPS_PORT", port := server.getsockname()[1])
        with pytest.raises(build_proxy.Refused, match="league's own"):
            build_proxy._connect(BuildAccess(), host, port)


@needs("bwrap")
def test_by_default_a_build_reaches_no_server_here_and_is_told_why(servers):
    ways, _, said = fetch(BuildAccess(), servers)
    assert ways == [[], []]
    assert not any(server.asked for server in servers)
    assert said.count(f"127.0.0.1:{servers[0].server_port}: builds reach only port 443") == 1


@needs("bwrap")
def test_by_default_a_build_reaches_the_organisers_mirror_and_nothing_beside_it(servers, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", f"http://127.0.0.1:{servers[0].server_port}/simple")
    assert fetch(BuildAccess(), servers)[0] == [["plain", "tunnel", "direct"], []]
    assert not servers[1].asked


@needs("bwrap")
def test_a_build_reaches_a_listed_server_and_no_other(servers):
    ways, _, said = fetch(BuildAccess((("127.0.0.1", servers[0].server_port),)), servers)
    assert ways == [["plain", "tunnel", "direct"], []]
    assert not servers[1].asked
    assert "build_hosts" in said


@needs("bwrap")
def test_the_organisers_own_proxy_is_used_and_its_password_stays_outside(servers, monkeypatch):
    port, proxy = servers[0].server_port, servers[1]
    for name in ("no_proxy", "NO_PROXY", "HTTPS_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("https_proxy", f"http://me:sesame@127.0.0.1:{proxy.server_port}")
    _, variables, said = fetch(BuildAccess((("127.0.0.1", port),)), servers[:1])
    assert proxy.asked == [(f"127.0.0.1:{port}", "Basic bWU6c2VzYW1l")]
    assert "403" in said
    assert "sesame" not in json.dumps(variables) + said


@needs("bwrap")
def test_a_builds_status_and_a_missing_program_come_through():
    done = build(BuildAccess(), "no-such-tool")
    assert done.returncode == 127
    assert done.stderr.startswith("sandbox: ")
    assert done.stderr.endswith("not found\n")


@needs("bwrap", "mvn")
def test_maven_goes_through_the_proxy(servers):
    url = f"http://127.0.0.1:{servers[0].server_port}"
    names = "<groupId>a</groupId><artifactId>{}</artifactId><version>1</version>"
    project = f"<modelVersion>4.0.0</modelVersion><parent>{names.format('parent')}</parent>{names.format('bot')}"
    repository = f"<repositories><repository><id>central</id><url>{url}</url></repository></repositories>"
    write("bot/pom.xml", f"<project>{project}{repository}</project>")
    assert "builds reach only port 443" in build(BuildAccess(), "mvn", "-B", "-q", "validate").stderr


@needs("bwrap")
@pytest.mark.parametrize(("network", "worked"), [("true", ["plain", "tunnel", "direct"]), ("false", [])])
def test_a_league_can_keep_its_builds_from_even_a_mirror(servers, monkeypatch, network, worked):
    monkeypatch.setenv("GOPROXY", f"http://127.0.0.1:{servers[0].server_port}")
    write("league/league.toml", f"build_network = {network}\n[rules]\ntarget = 5")
    write("mine/fetch.py", FETCH.replace("except OSError", "except (OSError, KeyError)"))
    write("mine/bot.py", FIRST_MOVE_BOT)
    write("mine/bot.toml", f"build = '{{python}} fetch.py {servers[0].server_port}'\nrun = '{{python}} bot.py'")
    arena("submit", "mine", "--league", "league")
    assert json.loads(next(Path("league/versions").glob("*/built/ways.json")).read_text())[0] == [worked]
