"""A worker's loop reads jobs from standard input, runs them in turn, and writes `JobNews` to standard output.

Each value that passes between a worker and its caller is a frame: its length, and then its pickle.
"""

import contextlib
import math
import os
import pickle
import signal
import traceback
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import trio

from arena.errors import ArenaError, InputError, describe, leaf_errors
from arena.play.idle_players import UNCLAIMED, IdlePlayers
from arena.play.sandbox import SandboxUnavailable
from arena.play.supervisor import CHECK_SECONDS, Supervisor
from arena.system import host

_REPORT_SECONDS = 0.25


@dataclass
class JobNews:
    """This is what has happened since the last report. A job gets any number of reports, and the last is `done`."""

    updates: list[object] = field(default_factory=list)
    question: object = None
    done: bool = False
    result: Any = None
    error: ArenaError | None = None  # It comes in place of a result.
    trouble: str = ""  # This is the machine's or the arena's own trouble, after which the worker exits.


def frame(value: object) -> bytes:
    body = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return len(body).to_bytes(4) + body


class FrameReader:
    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, data: bytes | bytearray) -> list[Any]:
        self._buffer += data
        values = []
        while len(self._buffer) >= (end := 4 + int.from_bytes(self._buffer[:4])):
            values.append(pickle.loads(self._buffer[4:end]))
            del self._buffer[:end]
        return values


def do_jobs(core: int, scratch: Path, idle_bytes: int, stop_signals: Sequence[int]) -> None:
    with Supervisor(str(scratch)) as supervisor:
        host.pin([host.claim_core(core)])
        trio.run(_JobLoop(supervisor, idle_bytes).run, stop_signals)


class _JobLoop:
    def __init__(self, supervisor: Supervisor, idle_bytes: int) -> None:
        self.supervisor = supervisor
        self.idle_players = IdlePlayers(supervisor, idle_bytes, self.send)
        self._report = JobNews()
        self._received, self._inbox = trio.open_memory_channel[Any](math.inf)

    def send(self, update: object) -> None:
        self._report.updates.append(update)

    def send_now(self, update: object) -> None:
        self.send(update)
        self._flush()

    async def ask(self, question: object) -> Any:
        self._report.question = question
        self._flush()
        return await self._inbox.receive()

    async def run(self, stop_signals: Sequence[int]) -> None:
        try:
            with trio.open_signal_receiver(*stop_signals) as signals:
                signal.pthread_sigmask(signal.SIG_SETMASK, ())
                async with trio.open_nursery() as nursery:
                    for task in (self._do_jobs, self._flush_often, self._watch_idle_bots):
                        nursery.start_soon(task)
                    nursery.start_soon(self._listen, nursery.cancel_scope)
                    await anext(signals)
                    nursery.cancel_scope.cancel()
        except* (ArenaError, OSError, MemoryError) as errors:
            self._report.trouble = describe(leaf_errors(errors)[0]) or "A worker ran out of memory."
        except* Exception as errors:
            self._report.trouble = "A worker failed:\n" + "".join(traceback.format_exception(leaf_errors(errors)[0]))
        self._flush()

    async def _do_jobs(self) -> None:
        async for job in self._inbox:
            try:
                result = await job.run(self)
                self._report.result = result
            except (InputError, SandboxUnavailable) as error:
                self._report.error = error
                self.supervisor.release_active_bots()
            self._report.done = True
            self._flush()

    async def _listen(self, scope: trio.CancelScope) -> None:
        reader = FrameReader()
        async for data in trio.lowlevel.FdStream(os.dup(0)):
            for value in reader.feed(data):
                self._received.send_nowait(value)
        await self.idle_players.stop_those_of(UNCLAIMED)  # If play never began, these still get their moment to exit.
        scope.cancel()

    async def _flush_often(self) -> None:
        while True:
            await trio.sleep(_REPORT_SECONDS)
            if self._report.updates:
                self._flush()

    async def _watch_idle_bots(self) -> None:
        while True:
            await trio.sleep(CHECK_SECONDS)
            self.supervisor.kill_idle_bots_that_run()

    def _flush(self) -> None:
        data, self._report = memoryview(frame(self._report)), JobNews()
        with contextlib.suppress(BrokenPipeError):  # The caller has gone, and `_listen` is about to see that.
            while data:
                data = data[os.write(1, data) :]
