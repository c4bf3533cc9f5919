"""Every published match as gzipped JSON. Each core compresses pieces, and gzip files may be joined end to end."""

import contextlib
import multiprocessing
import signal
import zlib
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from functools import partial
from pathlib import Path

from arena.errors import ArenaError
from arena.results.export import Exporter
from arena.results.store import Store
from arena.system import host

_GZIP = 16 + zlib.MAX_WBITS
_PIECE = 1000  # Matches.
_FEW_PIECES = 4  # Not worth starting processes for, and worth compressing well.


def compressed_records(folder: Path, matches: list[int]) -> Iterator[bytes]:
    pieces = [matches[at : at + _PIECE] for at in range(0, len(matches), _PIECE)]
    if len(pieces) <= _FEW_PIECES:
        yield _compress(folder, 6, matches)
        return
    workers = min(len(host.usable_cores()), len(pieces))
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), host.die_with_parent)
    try:
        with _interrupts_held():
            compressed = pool.map(partial(_compress, folder, 2), pieces)
        yield from compressed
    except BrokenExecutor:
        raise ArenaError("A process that was compressing the matches was killed. Publish again.") from None
    finally:
        pool.shutdown(cancel_futures=True)


@contextlib.contextmanager
def _interrupts_held() -> Iterator[None]:
    """Processes that start meanwhile never see Ctrl-C, and so leave this one to report it."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _compress(folder: Path, level: int, matches: list[int]) -> bytes:
    wanted = set(matches)
    compressor = zlib.compressobj(level, wbits=_GZIP)
    with Store.open(folder) as store:
        exporter = Exporter(store, public=True)
        span = range(matches[0], matches[-1] + 1) if matches else range(0)
        lines = (exporter.line(record) for record in store.records(span) if record.match in wanted)
        packed = [compressor.compress(line.encode()) for line in lines]
    if len(packed) != len(matches):
        raise ArenaError(f"Matches were taken out of {folder} while it was being published. Publish again.")
    return b"".join([*packed, compressor.flush()])
