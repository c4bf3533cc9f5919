"""A site has two downloads: every published match, and the arena's own source, to verify them or write a bot."""

import gzip
import io
import json
import tarfile
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from functools import cache, partial
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import trio
from numpy.typing import NDArray

import arena
from arena.dominoes.exported import json_line
from arena.dominoes.records import Record
from arena.errors import ArenaError, ungrouped_errors
from arena.play.jobs import Call
from arena.play.pool import Pool
from arena.programs.house import BOTS_FOLDER, shipped_files
from arena.results.export import Exporter
from arena.results.store import Store

SOURCE_ARCHIVE = "domino-arena.tar.gz"
_SOURCE_SUFFIXES = (".py", ".sql", ".html", ".svg", ".css", ".js", ".typed")
_PIECE = 500  # Matches are compressed this many at a time, since gzip files may be joined end to end.
_FEW_PIECES = 4  # So few pieces aren't worth starting workers for, and are worth compressing well.


async def compressed_records(
    store: Store, exporter: Exporter, matches: NDArray[np.int64], pool: Pool, turns: trio.CapacityLimiter
) -> AsyncIterator[bytes]:
    """Yield the matches as gzipped JSON. Each piece takes one of the `turns`, which downloads may share."""
    pieces = [matches[at : at + _PIECE] for at in range(0, max(1, len(matches)), _PIECE)]
    compressed: dict[int, bytes] = {}

    async def compress(place: int) -> None:
        async with turns:
            records = await trio.to_thread.run_sync(_read_piece, store, pieces[place].tolist())
            if len(pieces) <= _FEW_PIECES:
                compressed[place] = await trio.to_thread.run_sync(_compress, exporter, records, 6)
            else:
                compressed[place] = await pool.run(Call(partial(_compress, _for_piece(exporter, records), records, 2)))

    at_once = 4 * int(turns.total_tokens)
    for first in range(0, len(pieces), at_once):
        places = range(first, min(first + at_once, len(pieces)))
        with ungrouped_errors():
            async with trio.open_nursery() as nursery:
                for place in places:
                    nursery.start_soon(compress, place)
        yield b"".join(map(compressed.pop, places))


@cache
def source_archive() -> bytes:
    """Return an archive that pip can install. It has the house bots and the starters, but not the extras."""
    package, installed = Path(arena.__file__).parent, distribution("domino-arena")
    needs = [need for need in installed.requires or [] if "extra ==" not in need]
    project = f"""\
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "domino-arena"
version = "{installed.version}"
requires-python = "{installed.metadata["Requires-Python"]}"
dependencies = {json.dumps(needs)}
scripts = {{ arena = "arena.cli:main" }}

[tool.hatch.build.targets.wheel]
packages = ["arena"]
"""
    files = {"pyproject.toml": project.encode()} | {
        f"arena/{path.relative_to(package).as_posix()}": path.read_bytes()
        for path in sorted(package.rglob("*"))
        if path.suffix in _SOURCE_SUFFIXES and not path.is_relative_to(package / "bots")
    }
    files |= {f"arena/bots/{name}": (BOTS_FOLDER / name).read_bytes() for name in shipped_files()}
    files["arena/protocol.md"] = (BOTS_FOLDER.parent / "protocol.md").read_bytes()
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(f"domino-arena/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return gzip.compress(packed.getvalue(), 6, mtime=0)


def _read_piece(store: Store, matches: Sequence[int]) -> list[Record]:
    wanted, span = set(matches), range(matches[0], matches[-1] + 1) if matches else range(0)
    records = [record for record in store.matches.records(span) if record.match in wanted]
    if len(records) != len(matches):
        raise ArenaError(f"Matches were taken out of {store.folder} while it was being published. Publish again.")
    return records


def _for_piece(exporter: Exporter, records: Sequence[Record]) -> Exporter:
    """Keep only the rounds of these records, so that the exporter is small enough to send to a worker."""
    first, last = records[0].match, records[-1].match
    return replace(
        exporter, rounds=[one for one in exporter.rounds if one.matches.stop > first and one.matches.start <= last]
    )


def _compress(exporter: Exporter, records: Sequence[Record], level: int) -> bytes:
    return gzip.compress(b"".join(json_line(exporter.export(record)) for record in records), level, mtime=0)
