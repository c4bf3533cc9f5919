"""The API of one served league, as programs use it."""

import io
import os
import socket
import tarfile
import zipfile

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from schemathesis.specs.openapi import checks

from arena.errors import InputError
from arena.league.client import send_to_server
from arena.programs.house import languages
from tests.support import arena, needs, write
from tests.web.server.serving import bot_source, edit_config, eventually

pytestmark = [needs("bwrap"), pytest.mark.xdist_group("served")]


def error_of(response, status):
    assert response.status_code == status, response.text
    assert list(response.json()) == ["error"]
    return response.json()["error"]


def test_joining_needs_the_code_and_a_free_name(contest):
    post, code = contest.server.stranger.post, contest.server.code
    assert "join code" in error_of(post("api/entrants", json={"name": "cy"}), 403)
    assert "join code" in error_of(post("api/entrants", json={"name": "ann", "code": "guess"}), 403)
    assert "'ann' is taken" in error_of(post("api/entrants", json={"name": "Ánn", "code": code}), 409)
    assert "printable" in error_of(post("api/entrants", json={"name": "a\x1b[2J", "code": code}), 400)
    assert "JSON" in error_of(post("api/entrants", content=b"name=cy"), 400)
    error_of(post("api/entrants", json={"name": "c" * 20_000, "code": code}), 413)
    joined = post("api/entrants", json={"name": " cy ", "code": f" {code.upper().replace('-', ' ')} "})
    assert (joined.status_code, joined.json()["name"]) == (201, "cy")
    assert contest.server.visitor(joined.json()["key"]).json("api/me") == {
        "name": "cy",
        "organiser": False,
        "versions": [],
    }


def test_a_key_is_stored_and_printed_nowhere(contest):
    stored = b"".join(path.read_bytes() for path in contest.server.folder.glob("results.db*"))
    for key in (contest.ann.key, contest.organiser.key):
        assert len(bytes.fromhex(key)) >= 16
        assert key.encode() not in stored
        assert key not in contest.server.printed()


def test_a_new_key_ends_the_old_one_and_its_sessions(contest):
    old, browser = contest.server.join("forgetful"), contest.server.visitor()
    browser.act("signin", key=old.key)
    assert browser.json("api/me")["name"] == "forgetful"
    key = arena("league", "key", contest.server.folder, "forgetful").stdout.removesuffix("\n")
    assert contest.server.visitor(key).json("api/me")["name"] == "forgetful"
    assert old.get("api/me").status_code == browser.get("api/me").status_code == 401


def test_each_outcome_of_an_upload_and_the_daily_limit(contest):
    dee = contest.server.join("dee")
    checked = dee.submit(bot_source("dee"), check=1)
    assert (checked["state"], checked["version"]) == ("passed", None)
    accepted = dee.submit(bot_source("dee"), "../../dée.py")
    assert (accepted["state"], accepted["version"]) == ("accepted", 1)
    assert "✓ answers hello with ready" in accepted["report"]
    assert dee.submit(bot_source("dee"), "dée.py")["state"] == "unchanged"
    crashed = dee.submit("import no_such_module\n")
    assert crashed["state"] == "refused"
    assert "no_such_module" in crashed["report"]
    assert str(contest.server.folder.parent) not in crashed["report"]
    assert dee.submit(b"PK\x03\x04 is all", "bot.zip")["state"] == "refused"
    assert "The limit is 4" in error_of(over := dee.upload(bot_source("more")), 429)
    assert 23 * 3600 < int(over.headers["Retry-After"]) <= 24 * 3600


def test_a_malformed_upload_is_refused_and_costs_nothing(contest):
    eve = contest.server.join("eve")
    assert "multipart" in error_of(eve.post("api/submissions", json={"url": "http://127.0.0.1/bot.git"}), 400)
    assert "called file" in error_of(eve.post("api/submissions", files={"bot": ("bot.py", "x")}), 400)
    assert "one file" in error_of(eve.post("api/submissions", files=[("file", ("a.py", "x"))] * 2), 400)
    assert "empty" in error_of(eve.upload(b""), 400)
    cut = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.py"\r\n\r\nprint('
    error_of(eve.post("api/submissions", content=cut, headers={"Content-Type": "multipart/form-data; boundary=b"}), 400)
    assert "limit of 1 MiB" in error_of(eve.upload(bytes(3 << 20)), 413)
    assert "4 submissions left" in eve.get("me").text


def test_an_endless_upload_is_cut_off(contest):
    head = (
        f"POST /api/submissions HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {contest.bob.key}\r\n"
        "Transfer-Encoding: chunked\r\nContent-Type: multipart/form-data; boundary=b\r\n\r\n"
    )
    part = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.py"\r\n\r\n'
    with socket.create_connection(("127.0.0.1", contest.server.port), 60) as client:
        client.sendall(head.encode())
        for chunk in (part, bytes(2 << 20)):
            client.sendall(b"%x\r\n%b\r\n" % (len(chunk), chunk))
        answer = client.makefile("rb").read()  # To the end, so the server has hung up.
    assert answer.startswith(b"HTTP/1.1 413")
    assert b"limit of 1 MiB" in answer
    assert not list(contest.server.folder.glob("uploads/*"))


def test_the_settings_are_followed_while_it_is_served(contest):
    server, late = contest.server, contest.server.join("late")
    original = (server.folder / "league.toml").read_text()
    try:
        edit_config(server.folder, "deadline = 2020-01-01T12:00:00Z")
        eventually(lambda: "The deadline was" in server.stranger.get("start").text)
        assert "deadline" in error_of(late.upload(bot_source("late")), 403)
        edit_config(server.folder, "deadline = tomorrow")
        eventually(lambda: "The earlier settings still hold" in contest.organiser.get("organiser").text)
        error_of(late.upload(bot_source("late")), 403)
    finally:
        write(server.folder / "league.toml", original)
        eventually(lambda: "The deadline was" not in server.stranger.get("start").text)


def test_a_source_comes_back_as_it_was_sent(contest):
    with tarfile.open(fileobj=io.BytesIO(contest.bob.get("sources/2/1.tar.gz").content)) as archive:
        assert archive.extractfile("bob-v1/bot.py").read().decode() == bot_source("SECRET-OF-BOB")
        assert {member.uname for member in archive} == {""}


def test_every_starter_can_be_downloaded(contest):
    for language in languages():
        names = zipfile.ZipFile(io.BytesIO(contest.server.stranger.get(f"starters/{language}.zip").content)).namelist()
        assert f"{language}-bot/bot.toml" in names


def test_the_client_asks_for_the_key_once(contest, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.delenv("ARENA_KEY", raising=False)
    url, key, said = contest.server.url, contest.server.join("typist").key, []
    write("broken/bot.py", "import no_such_module\n")
    for typed, problem in [("", "This needs your key"), ("0" * 40, "That key is wrong"), ("ключ", "isn't a key")]:
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        with pytest.raises(InputError, match=problem):
            send_to_server("broken", url, said.append, check=1)
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{key}\n"))
    assert not send_to_server("broken", f"{url}index.html#standings", said.append, check=1)
    assert sum("No module named 'no_such_module'" in line for line in said) == 1
    (kept,) = (tmp_path / "config").glob("*/keys/*")
    assert (kept.read_text(), kept.stat().st_mode & 0o777) == (key, 0o600)

    write("mine/bot.py", bot_source("typist"))
    done = arena("submit", "mine", "--league", url.rstrip("/"), input="")
    assert "Accepted typist as version 1" in done.stdout
    wrong = arena("check", "mine", "--league", url, env=os.environ | {"ARENA_KEY": "0" * 40}, status=2)
    assert "ARENA_KEY" in wrong.stderr
    with pytest.raises(InputError, match="isn't a league's server"):
        send_to_server("mine", f"{url}elsewhere", said.append, check=1)


def test_the_commands_work_on_a_served_league(contest):
    assert "serve" in arena("league", "run", contest.server.folder, status=2).stderr
    arena("verify", contest.server.url)


def test_the_api_keeps_to_its_description(contest):
    server = contest.server
    schema = schemathesis.openapi.from_dict(server.stranger.json("api/openapi.json"))
    schema.validate()
    conformance = [
        schemathesis.checks.not_a_server_error,
        checks.status_code_conformance,
        checks.content_type_conformance,
        checks.response_schema_conformance,
    ]
    operations = [result.ok() for result in schema.get_all_operations()]
    assert len(operations) == 19
    fuzzer, seen = server.join("fuzzer"), set()
    for _ in range(4):  # With these its daily limit is used up, and nothing more needs checking.
        fuzzer.submit(b"PK\x03\x04", "bot.zip")
    for operation in operations:
        cases = operation.as_strategy()
        if operation.definition.raw.keys() & {"parameters", "requestBody"}:
            cases |= operation.as_strategy(generation_mode=schemathesis.GenerationMode.NEGATIVE)

        @settings(max_examples=20, suppress_health_check=list(HealthCheck))
        @given(case=cases)
        def try_case(case):
            key = fuzzer.key if case.method.upper() == "POST" else contest.ann.key
            response = case.call(base_url=server.url, headers={"Authorization": f"Bearer {key}"})
            case.validate_response(response, checks=conformance)
            seen.add(response.status_code)

        try_case()
    assert seen >= {200, 400, 403, 404, 429}
