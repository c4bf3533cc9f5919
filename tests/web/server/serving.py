"""A real `arena serve`, and the people who visit it."""

import contextlib
import io
import os
import re
import subprocess
import tempfile
import time
import zipfile
from pathlib import Path

import httpx

from arena.league.folder import create_league, open_league
from arena.league.keys import ORGANISER, issue_key
from arena.settings import load_settings
from tests.forked import Forked
from tests.support import ARENA, wait_until


def eventually(condition):
    """Asking costs the server something, so it is done seldom."""
    return wait_until(lambda: condition() or time.sleep(0.2), 180)


def bot_source(secret, move="turn.moves[0]", pause=0.02):
    """Its secret is in its source, its log and its report, and must be nowhere else.

    It dawdles, since a server plays for as long as a test lasts.
    """
    return (
        "import sys, time\nfrom arena.sdk import run\n"
        f"def choose(turn):\n    print('{secret}', __file__, file=sys.stderr, flush=True)\n"
        f"    time.sleep({pause})\n    return {move}\n"
        "run(choose)\n"
    )


def archive(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as zipped:
        for name, text in files.items():
            zipped.writestr(name, text)
    return packed.getvalue()


def make_league(folder, lines="", **flags):
    """With very short matches. Returns the organiser's key."""
    folder = Path(folder)
    create_league(folder, load_settings({"rules": ["target=10"], "deals": "2", "move_time": "5s", **flags}))
    edit_config(folder, lines)
    with open_league(folder) as league:
        return issue_key(league.store.database, ORGANISER)


def edit_config(folder, lines):
    path = Path(folder, "league.toml")
    keys = [line.partition(" ")[0] for line in lines.splitlines()]
    kept = [line for line in path.read_text().splitlines() if line.partition(" =")[0] not in keys]
    path.with_suffix(".new").write_text("\n".join([lines, *kept, ""]))
    path.with_suffix(".new").replace(path)


class Visitor(httpx.Client):
    def __init__(self, url, key=None, **options):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        super().__init__(base_url=url, headers=headers, timeout=60, trust_env=False, **options)
        self.key = key

    def json(self, address, **query):
        response = self.get(address, params=query)
        assert response.status_code == 200, response.text
        return response.json()

    def upload(self, source, name="bot.py", **query):
        return self.post("api/submissions", params=query, files={"file": (name, source)})

    def outcome(self, number):
        def finished():
            submission = self.json(f"api/submissions/{number}")
            return submission["state"] not in ("queued", "checking") and submission

        return eventually(finished)

    def submit(self, source, name="bot.py", **query):
        response = self.upload(source, name, **query)
        assert response.status_code == 202, response.text
        return self.outcome(response.json()["id"])

    def start(self, kind, **more):
        response = self.post("api/competitions", json={"kind": kind, "admit": "all", **more})
        assert response.status_code == 201, response.text
        return response.json()["id"]

    def ending(self, number):
        def ended():
            competition = self.json(f"api/competitions/{number}")
            return competition["state"] not in ("waiting", "playing") and competition

        return eventually(ended)

    def act(self, address, **form):
        response = self.post(address, data=form)
        assert response.status_code == 303, response.text


class Server:
    def __init__(self, folder, process, output, stack):
        self.folder, self.process, self._output, self._stack = Path(folder).resolve(), process, output, stack
        wait_until(lambda: "Serving" in self.printed() or process.poll() is not None)
        assert process.poll() is None, self.printed()
        self.url = re.search(r"Serving .* at (\S+)", self.printed())[1]
        if listening := re.search(r"Listening on (\S+), port (\d+)", self.printed()):
            self.url = f"http://{listening[1]}:{listening[2]}/"
        self.port = httpx.URL(self.url).port
        self.code = next(iter(re.findall(r"Join code: (.*)", self.printed())), None)
        self.link = next(iter(re.findall(r"sign-in link.*: (\S+)", self.printed())), None)
        self.stranger = self.visitor()

    def printed(self):
        return self._output.read_text()

    def visitor(self, key=None, **options):
        visitor = Visitor(self.url, key, **options)
        self._stack.callback(visitor.close)
        return visitor

    def join(self, name):
        response = self.stranger.post("api/entrants", json={"name": name, "code": self.code})
        assert response.status_code == 201, response.text
        return self.visitor(response.json()["key"])

    def standings(self):
        return {row["bot"]: row for row in self.stranger.json("leaderboard.json")["standings"] if row["rated"]}


@contextlib.contextmanager
def serving(folder, *flags):
    """With flags it starts from nothing, as a benchmark needs."""
    words = ["serve", str(folder), "--port", "0", "--jobs", "1", *flags]
    with contextlib.ExitStack() as stack:
        output = stack.enter_context(tempfile.NamedTemporaryFile("w"))
        process = stack.enter_context(
            subprocess.Popen([*ARENA, *words], stdout=output, stderr=output)
            if flags
            else Forked(words, [os.devnull, output.name, output.name])
        )
        stack.callback(lambda: print(Path(output.name).read_text()))  # pytest shows it if the test fails.
        stack.callback(process.kill)
        yield (server := Server(folder, process, Path(output.name), stack))
        process.terminate()
        process.wait(60)
        assert "Traceback (most recent call last):\n" not in server.printed(), server.printed()
