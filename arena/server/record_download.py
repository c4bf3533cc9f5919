"""Every public match, as matches.jsonl.gz."""

from collections.abc import AsyncIterator
from functools import partial

from arena.execution.jobs import Call
from arena.render.site.download import compress_piece, for_piece, read_piece
from arena.server.context import Context
from arena.server.pages import Edition

_PIECE = 500  # Matches.
_FEW_PIECES = 4  # Not worth waiting for a worker.


async def compressed_records(context: Context, edition: Edition) -> AsyncIterator[bytes]:
    """All downloads together take one worker's turn, so they neither starve play nor disturb a bot's clock."""
    store, matches = context.pages.site.results.store, edition.matches
    for at in range(0, max(1, len(matches)), _PIECE):
        async with context.compressing:
            records = await context.in_thread(read_piece, store, matches[at : at + _PIECE].tolist())
            compress = partial(compress_piece, for_piece(edition.exporter, records), records, 2)
            few = len(matches) <= _FEW_PIECES * _PIECE
            piece = await (context.in_thread(compress) if few else context.pool.run(Call(compress)))
        yield piece
