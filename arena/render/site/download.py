"""Every published match as gzipped JSON. Each worker compresses pieces, and gzip files may be joined end to end."""

import gzip
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import trio

from arena.errors import ArenaError, ungrouped_errors
from arena.execution.jobs import Call
from arena.execution.pool import Pool
from arena.records.exported import json_line
from arena.records.stored import Record
from arena.storage.export import Exporter
from arena.storage.store import Store

_PIECE = 1000  # Matches.
_FEW_PIECES = 4  # Not worth starting workers for, and worth compressing well.
_PIECES_A_WORKER = 4  # Held in memory at once.


def compressed_records(store: Store, matches: list[int], pool: Pool) -> Iterator[bytes]:
    """Read it in one of trio's threads."""
    exporter = Exporter.of(store, public=True)
    if len(matches) <= _FEW_PIECES * _PIECE:
        yield compress_piece(exporter, read_piece(store, matches), 6)
        return
    step = _PIECE * _PIECES_A_WORKER * pool.size
    for at in range(0, len(matches), step):
        yield from trio.from_thread.run(_compress_on_pool, exporter, read_piece(store, matches[at : at + step]), pool)


def read_piece(store: Store, matches: list[int]) -> list[Record]:
    wanted, span = set(matches), range(matches[0], matches[-1] + 1) if matches else range(0)
    records = [record for record in store.matches.records(span) if record.match in wanted]
    if len(records) != len(matches):
        raise ArenaError(f"Matches were taken out of {store.folder} while it was being published. Publish again.")
    return records


def for_piece(exporter: Exporter, records: Sequence[Record]) -> Exporter:
    """With only the rounds of these records, so that it is small enough to send to a worker."""
    first, last = (records[0].match, records[-1].match) if records else (0, -1)
    return replace(exporter, rounds=[p for p in exporter.rounds if p.matches.stop > first and p.matches.start <= last])


async def _compress_on_pool(exporter: Exporter, records: list[Record], pool: Pool) -> list[bytes]:
    compressed: dict[int, bytes] = {}

    async def compress(at: int) -> None:
        piece = records[at : at + _PIECE]
        compressed[at] = await pool.run(Call(partial(compress_piece, for_piece(exporter, piece), piece, 2)))

    with ungrouped_errors():
        async with trio.open_nursery() as nursery:
            for at in range(0, len(records), _PIECE):
                nursery.start_soon(compress, at)
    return [compressed[at] for at in sorted(compressed)]


def compress_piece(exporter: Exporter, records: Sequence[Record], level: int) -> bytes:
    return gzip.compress(b"".join(json_line(exporter.export(record)) for record in records), level, mtime=0)
