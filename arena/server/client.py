"""`arena submit` and `arena check` for a league on a server. It needs nothing from the `server` extra."""

import getpass
import hashlib
import http.client
import itertools
import json
import os
import re
import secrets
import sys
import tarfile
import time
import urllib.error
import urllib.request
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from arena.errors import ArenaError, InputError
from arena.files import write_atomically
from arena.programs.sources import unpack_source
from arena.system.scratch import ScratchFolder

_POLL_SECONDS = 0.5
_ANSWER_SECONDS = 60
_RESTART_SECONDS = 120  # An upload outlives a restart of the server, so the wait for its report does too.
_LARGEST_ANSWER = 4 * 1024 * 1024


class _Unreachable(ArenaError):
    pass


class _WrongKey(InputError):
    pass


def stored_key(url: str) -> str | None:
    """From ARENA_KEY, or as it was kept for this server."""
    path = _key_file(url)
    return os.environ.get("ARENA_KEY", "").strip() or (path.read_text().strip() if path.is_file() else None)


def send_to_server(source: str, url: str, check: bool, say: Callable[[str], None]) -> bool:
    """Uploads it, and says its report as that grows. Whether it wasn't refused."""
    base = _base(url)
    league = _call(f"{base}api/league")
    with ScratchFolder() as scratch:
        file = _packed(source, scratch, league["max_size"], league["max_files"])
        key = _working_key(base, say)
        upload = _upload(f"{base}api/submissions{'?check=1' * check}", key, file)
    say(f"Sent. Its page is {base}submissions/{upload['id']}")
    return _follow(f"{base}api/submissions/{upload['id']}", key, say) != "refused"


def _packed(source: str, scratch: Path, max_size: int, max_files: int) -> Path:
    """As the league would take it, so that nothing it would leave out is sent."""
    unpack_source(source, scratch / "bot", max_size, max_files)
    with tarfile.open(scratch / "bot.tar.gz", "w:gz", compresslevel=6) as archive:
        archive.add(scratch / "bot", "bot")
    return scratch / "bot.tar.gz"


def _working_key(base: str, say: Callable[[str], None]) -> str:
    """Tried before the upload, which may be large."""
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


def _upload(url: str, key: str, file: Path) -> Any:
    boundary = secrets.token_hex(16)
    head = f'--{boundary}\r\nContent-Disposition: form-data; name="file"; filename="{file.name}"\r\n\r\n'.encode()
    tail = f"\r\n--{boundary}--\r\n".encode()
    headers = {
        "Content-Type": f"multipart/form-data; boundary={boundary}",
        "Content-Length": str(len(head) + file.stat().st_size + len(tail)),
    }
    with file.open("rb") as content:
        return _call(url, key, itertools.chain([head], iter(partial(content.read, 1 << 16), b""), [tail]), headers)


def _follow(url: str, key: str, say: Callable[[str], None]) -> str:
    """Returns the last state."""
    said: Counter[str] = Counter()  # A restart begins the report again.
    ahead, last_answer = 0, time.monotonic()
    while True:
        try:
            upload, last_answer = _call(url, key), time.monotonic()
        except _Unreachable as error:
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
            if upload["state"] not in ("queued", "checking"):
                return str(upload["state"])
        time.sleep(_POLL_SECONDS)


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """The key must go to no other address."""

    def redirect_request(self, *arguments: Any) -> None:
        return None


def _call(url: str, key: str = "", body: Iterable[bytes] | None = None, headers: dict[str, str] | None = None) -> Any:
    base = url.rpartition("api/")[0]
    if not re.fullmatch(r"[!-~]*", key):
        raise _WrongKey("That isn't a key, which is 40 letters and digits.")
    try:
        request = urllib.request.Request(url, body, (headers or {}) | {"Authorization": f"Bearer {key}"} if key else {})
        with urllib.request.build_opener(_NoRedirects).open(request, timeout=_ANSWER_SECONDS) as response:
            answer = _json(response.read(_LARGEST_ANSWER))
    except urllib.error.HTTPError as error:
        with error:
            raise _explained(error, base) from None
    except (ValueError, http.client.InvalidURL) as error:
        raise InputError(f"{base} isn't an address: {error}.") from None
    except (OSError, http.client.HTTPException) as error:
        raise _Unreachable(f"Can't reach {base}: {getattr(error, 'reason', error)}.") from None
    if not answer:
        raise InputError(f"{base} isn't a league's server. Give the address of its front page.")
    return answer


def _explained(error: urllib.error.HTTPError, base: str) -> ArenaError:
    if 300 <= error.code < 400:
        return InputError(f"{base} redirects to {error.headers.get('Location')}. Give the league's own address.")
    if text := _json(error.read(_LARGEST_ANSWER)).get("error"):
        return (_WrongKey if error.code == 401 else InputError if error.code < 500 else ArenaError)(str(text))
    if error.code == 404:
        return InputError(f"{base} isn't a league's server. Give the address of its front page.")
    return (_Unreachable if error.code >= 500 else ArenaError)(f"{base} answered {error.code} {error.reason}.")


def _json(text: bytes) -> dict[str, Any]:
    try:
        found = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}


def _base(url: str) -> str:
    """People paste the address of the page that they are on."""
    return re.sub(r"(/(index\.html|start|me))?/*([?#].*)?$", "", url.strip(), count=1) + "/"


def _key_file(url: str) -> Path:
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    return config / "domino-arena" / "keys" / hashlib.sha256(_base(url).encode()).hexdigest()[:16]
