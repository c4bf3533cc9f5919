"""`arena submit` and `arena check` use this client for a league that is on a server.

It packs the bot, finds the entrant's key, uploads the archive, and polls for the report. It needs nothing from
the `server` extra.
"""

import getpass
import hashlib
import io
import json
import os
import re
import sys
import tarfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any
from urllib.parse import urlencode

from arena.errors import ArenaError, InputError
from arena.files import ScratchFolder, write_atomically
from arena.programs.archives import SizeLimits
from arena.programs.copying import copy_source
from arena.programs.sources import read_submitted_source
from arena.programs.versions import SOURCE
from arena.results.http import Unreachable, ask
from arena.text import slug

_POLL_SECONDS = 0.5
_SCORE_SECONDS = 5
_RESTART_SECONDS = 120  # An upload outlives a restart of the server, so the wait for its report does too.
_LARGEST_ANSWER = 4 * 1024 * 1024


class _WrongKey(InputError):
    """The key is malformed, or the server doesn't know it."""


def stored_key(url: str) -> str | None:
    """Return the key in ARENA_KEY, or else the one that was kept for this server."""
    path = _key_file(url)
    return os.environ.get("ARENA_KEY", "").strip() or (path.read_text().strip() if path.is_file() else None)


def send_to_server(source: str, url: str, say: Callable[[str], None], **options: object) -> bool:
    """Upload the source with the API's `options`, and say its report as that grows.

    Return False if it was refused or cancelled.
    """
    base = _base(url)
    league = _call(f"{base}api/league")
    with ScratchFolder() as scratch:
        file, options["commit"] = _packed(source, scratch, SizeLimits(league["max_size"], league["max_files"]), say)
        key = _working_key(base, say)
        query = urlencode({name: value for name, value in options.items() if value is not None})
        with file.open("rb") as content:
            upload = _call(f"{base}api/submissions?{query}", key, content)
    say(f"Sent. Its page is {base}submissions/{upload['id']}")
    return _follow(f"{base}api/submissions/{upload['id']}", key, say) not in ("refused", "cancelled")


def _packed(source: str, scratch: Path, limits: SizeLimits, say: Callable[[str], None]) -> tuple[Path, str | None]:
    """Pack the source as the league would take it, so that nothing it would leave out is sent.

    Return the archive, and its commit if it came from git.
    """
    version = copy_source(read_submitted_source(source), scratch, limits)
    for note in version.notes:
        say(note)
    file = scratch / f"{slug(version.manifest.name)}.tar.gz"
    with tarfile.open(file, "w:gz", compresslevel=6) as archive:
        archive.add(scratch / SOURCE, "bot")
    return file, version.commit


def _working_key(base: str, say: Callable[[str], None]) -> str:
    """Return a key that the server knows, asking if need be. It is tried before the upload, which may be large."""
    if key := stored_key(base):
        try:
            _call(f"{base}api/me", key)
            return key
        except _WrongKey:
            if os.environ.get("ARENA_KEY", "").strip():
                raise InputError("The server doesn't know the key in ARENA_KEY. Was a new one issued?") from None
            _key_file(base).unlink()
            say("The key that was kept for this league no longer works.")
    question = f"Your key for {base} (join there to get one): "
    key = (getpass.getpass(question) if sys.stdin.isatty() else sys.stdin.readline()).strip()
    if not key:
        raise InputError(f"This needs your key. Join at {base}join, and then set ARENA_KEY or type it when asked.")
    name = _call(f"{base}api/me", key)["name"]
    _key_file(base).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_atomically(_key_file(base), key.encode())
    _key_file(base).chmod(0o600)
    say(f"You are {name}. The key is kept in {_key_file(base)}.")
    return key


def _follow(url: str, key: str, say: Callable[[str], None]) -> str:
    """Say each new line of the report until the submission is decided, and return its last state."""
    said: Counter[str] = Counter()  # A restart begins the report again.
    ahead, last_answer = 0, time.monotonic()
    score_due = last_answer + _SCORE_SECONDS
    while True:
        try:
            upload, last_answer = _call(url, key), time.monotonic()
        except Unreachable as error:
            if time.monotonic() - last_answer > _RESTART_SECONDS:
                raise ArenaError(f"{error} It has the upload, and will check it when it is back.") from None
        else:
            if upload["ahead"] and upload["ahead"] != ahead:
                say(f"Waiting in the queue, behind {upload['ahead']}.")
            ahead, lines = upload["ahead"], Counter[str]()
            for line in upload["report"].splitlines():
                lines[line] += 1
                if lines[line] > said[line]:
                    say(line)
            said |= lines
            if (
                (trial := upload.get("trial"))
                and trial["matches"]
                and upload["state"] == "checking"
                and last_answer > score_due
            ):
                say(f"{trial['matches']:,} matches, scoring {trial['low']:.0%} to {trial['high']:.0%}")
                score_due = last_answer + _SCORE_SECONDS
            if upload["state"] not in ("queued", "checking"):
                return str(upload["state"])
        time.sleep(_POLL_SECONDS)


def _call(url: str, key: str = "", upload: IO[bytes] | None = None) -> dict[str, Any]:
    base = url.partition("?")[0].rpartition("api/")[0]
    if not re.fullmatch(r"[!-~]*", key):
        raise _WrongKey("That isn't a key, which is 40 letters and digits.")
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    files = {"file": upload} if upload else None
    # No redirect is followed, since the key must go to no other address.
    with ask("POST" if upload else "GET", url, follow_redirects=False, headers=headers, files=files) as answer:
        found = _json(io.BufferedReader(answer).read(_LARGEST_ANSWER))
    if 300 <= answer.status < 400:
        raise InputError(f"{base} redirects to {answer.headers.get('Location')}. Give the league's own address.")
    if answer.status >= 400 and (text := found.get("error")):
        if answer.status == 401:
            raise _WrongKey(str(text))
        raise InputError(str(text)) if answer.status < 500 else ArenaError(str(text))
    if answer.status >= 400 and answer.status != 404:
        message = f"{base} answered {answer.status} {answer.reason}."
        raise Unreachable(message) if answer.status >= 500 else ArenaError(message)
    if answer.status == 404 or not found:
        raise InputError(f"{base} isn't a league's server. Give the address of its front page.")
    return found


def _json(text: bytes) -> dict[str, Any]:
    try:
        found = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}


def _base(url: str) -> str:
    """Return the league's own address. People paste the address of whichever page they are on."""
    return re.sub(r"(/(index\.html|start|me))?/*([?#].*)?$", "", url.strip(), count=1) + "/"


def _key_file(url: str) -> Path:
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    return config / "domino-arena" / "keys" / hashlib.sha256(_base(url).encode()).hexdigest()[:16]
