"""Files that are made as they are sent."""

import contextlib
import io
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractContextManager
from typing import IO, Any, cast

import trio
from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from arena.errors import ungrouped_errors

_PIECE = 256 * 1024


def attachment(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}


class Download(StreamingResponse):
    """Made as it is sent, while `place` is held."""

    def __init__(self, name: str, pieces: AsyncIterator[bytes], place: AbstractContextManager[None]) -> None:
        super().__init__(pieces, headers=attachment(name), media_type="application/gzip")
        self._pieces = pieces
        self._place = place

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] == "HEAD":
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            await send({"type": "http.response.body"})
            return
        with self._place:
            async with contextlib.aclosing(cast(Any, self._pieces)):
                await self._stream(scope, receive, send)

    async def _stream(self, scope: Scope, receive: Receive, send: Send) -> None:
        await super().__call__(scope, receive, send)


class WrittenDownload(Download):
    """`write` runs in a thread, and is given a stream."""

    def __init__(self, name: str, write: Callable[[IO[bytes]], None], place: AbstractContextManager[None]) -> None:
        self._sending, receiving = trio.open_memory_channel[bytes](0)
        super().__init__(name, receiving, place)
        self._write = write

    async def _stream(self, scope: Scope, receive: Receive, send: Send) -> None:
        def write_all() -> None:
            with io.BufferedWriter(_ChannelWriter(self._sending), _PIECE) as stream:
                self._write(stream)

        async def produce() -> None:
            await trio.to_thread.run_sync(write_all, abandon_on_cancel=True, limiter=trio.CapacityLimiter(1))
            self._sending.close()  # Not after an error, which must not look like the end of the file.

        with ungrouped_errors():
            async with trio.open_nursery() as nursery:
                nursery.start_soon(produce)
                await super()._stream(scope, receive, send)
                nursery.cancel_scope.cancel()


class _ChannelWriter(io.RawIOBase):
    def __init__(self, channel: trio.MemorySendChannel[bytes]) -> None:
        self._channel = channel

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        trio.from_thread.run(self._channel.send, bytes(data))
        return len(data)
