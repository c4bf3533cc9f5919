"""A worker process: one core, one match at a time, jobs on standard input and reports on standard output.

It has a session of its own, so no signal meant for the arena reaches it. However the arena ends, this
input closes, and the worker kills all its descendants.
"""

import contextlib
import math
import os
import signal
from pathlib import Path

import trio

from arena.errors import ArenaError, describe, leaf_errors
from arena.players.supervisor import Supervisor
from arena.system import host
from arena.system.cleanup import remove_folder
from arena.tournament.crew import Crew
from arena.tournament.jobs import Audition, Block, Job, Placement, Report, Setup, Unframer, frame

_REPORT_SECONDS = 0.25


class Worker:
    def __init__(self) -> None:
        self._report = Report()

    async def main(self) -> None:
        sender, inbox = trio.open_memory_channel[object](math.inf)
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._listen, sender, nursery.cancel_scope)
                nursery.start_soon(self._stop_on_signal, nursery.cancel_scope)
                nursery.start_soon(self._report_often)
                await self._work(inbox)
                nursery.cancel_scope.cancel()
        except* (ArenaError, OSError, MemoryError) as errors:
            self._report.trouble = describe(leaf_errors(errors)[0]) or "A worker ran out of memory."
        self._send()

    async def _work(self, inbox: trio.MemoryReceiveChannel[object]) -> None:
        setup, placement = await inbox.receive(), await inbox.receive()
        assert isinstance(setup, Setup) and isinstance(placement, Placement)
        host.pin([host.claim_core(placement.core)])
        try:
            with Supervisor(setup.limits, setup.sandbox, placement.scratch) as supervisor:
                crew = Crew(setup, supervisor, lambda: self._report)
                try:
                    while isinstance(job := await inbox.receive(), Job):
                        await self._do(job, crew)
                        supervisor.pause_all()
                        self._report.done = True
                        self._send()
                    await crew.dismiss()
                finally:
                    crew.collect_logs()
        finally:
            remove_folder(Path(placement.scratch))

    async def _do(self, job: Job, crew: Crew) -> None:
        match job:
            case Audition(bot):
                await crew.audition(bot)
            case Block(pairings, benched):
                for pairing in pairings:
                    await crew.play(pairing, benched)

    async def _listen(self, sender: trio.MemorySendChannel[object], scope: trio.CancelScope) -> None:
        unframer = Unframer()
        async for data in trio.lowlevel.FdStream(os.dup(0)):
            for value in unframer.feed(data):
                sender.send_nowait(value)
        scope.cancel()

    async def _stop_on_signal(self, scope: trio.CancelScope) -> None:
        with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM, signal.SIGHUP) as signals:
            await anext(signals)
        scope.cancel()

    async def _report_often(self) -> None:
        while True:
            await trio.sleep(_REPORT_SECONDS)
            if self._report != Report():
                self._send()

    def _send(self) -> None:
        data, self._report = memoryview(frame(self._report)), Report()
        with contextlib.suppress(BrokenPipeError):  # The arena has gone, and `_listen` is about to see that.
            while data:
                data = data[os.write(1, data) :]


if __name__ == "__main__":
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # An ignored one is inherited, and loses exit statuses.
    trio.run(Worker().main)
