"""An upload is parsed as it streams into a temporary file, so its size and the free disk are checked on the way."""

import re
import shutil
from pathlib import Path
from typing import IO

import trio
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.requests import Request

from arena.league.disk import SPARE_DISK, room_for_uploads
from arena.league.folder import League
from arena.web.server.middleware import SMALL_BODY
from arena.web.server.refusals import Refusal

MIB = 1024 * 1024
_MOST_PARTS = 8
_NO_FILE = "Send the bot as multipart form data, in one part called file."


def require_disk_space(folder: Path, needed: int = SPARE_DISK) -> None:
    if shutil.disk_usage(folder).free < needed:
        raise Refusal(507, "The server's disk is nearly full, so try again when the organiser has made room.")


async def receive_file(
    request: Request, file: IO[bytes], league: League, most_mib: int | None = None
) -> tuple[str, dict[str, str]]:
    """Write the part called `file`. Return the sender's name for it, and the form's other fields."""
    max_size = most_mib or league.settings.max_size
    too_large = Refusal(413, f"The upload is over this league's limit of {max_size:,} MiB.")
    request.scope["body_limit"] = limit = max_size * MIB + SMALL_BODY
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    kind, options = parse_options_header(request.headers.get("content-type"))
    if kind.lower() != b"multipart/form-data" or not options.get(b"boundary"):
        raise Refusal(400, _NO_FILE)

    def take(chunk: bytes) -> None:
        require_disk_space(league.folder, room_for_uploads(league))
        form.parser.write(chunk)

    try:
        form = _Form(options[b"boundary"], file)
        async for chunk in request.stream():
            await trio.to_thread.run_sync(take, chunk)
    except FormParserError:
        raise Refusal(400, _NO_FILE) from None
    except Refusal as refusal:
        raise too_large if refusal.status == 413 else refusal from None
    if not form.ended or form.file_name is None:
        raise Refusal(400, _NO_FILE)
    if not file.tell():
        raise Refusal(400, "The file is empty, so choose the bot's file or a zip of its folder.")
    await trio.to_thread.run_sync(file.seek, 0)
    return form.file_name, {name: value.decode(errors="replace") for name, value in form.fields.items()}


class _Form:
    def __init__(self, boundary: bytes, file: IO[bytes]) -> None:
        self.file_name: str | None = None
        self.fields: dict[str, bytes] = {}
        self.ended = False
        self._file = file
        self._parts = 0
        self._headers = b""
        self._part = ""
        self.parser = MultipartParser(
            boundary,
            {
                "on_header_field": self._on_header,
                "on_header_value": self._on_header,
                "on_header_end": lambda: self._on_header(b"\n", 0, 1),
                "on_headers_finished": self._on_headers_finished,
                "on_part_data": self._on_data,
                "on_end": self._on_end,
            },
        )

    def _on_header(self, data: bytes, start: int, end: int) -> None:
        self._headers += data[start:end]
        if len(self._headers) > SMALL_BODY:
            raise Refusal(400, _NO_FILE)

    def _on_headers_finished(self) -> None:
        disposition = re.search(rb"(?im)^content-disposition(.*)", self._headers)
        options = parse_options_header(disposition[1] if disposition else b"")[1]
        self._headers, self._parts = b"", self._parts + 1
        self._part = options.get(b"name", b"").decode(errors="replace")
        if self._parts > _MOST_PARTS or (self._part == "file" and self.file_name is not None):
            raise Refusal(400, "Send one file, which for a bot of several is a zip of its folder.")
        if self._part == "file":
            self.file_name = options.get(b"filename", b"").decode(errors="replace")

    def _on_data(self, data: bytes, start: int, end: int) -> None:
        if self._part == "file":
            self._file.write(data[start:end])
        else:
            self.fields[self._part] = (self.fields.get(self._part, b"") + data[start:end])[:SMALL_BODY]

    def _on_end(self) -> None:
        self.ended = True
