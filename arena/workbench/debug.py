"""A seat's turns, played to a bot again with no clock, while a debugger has the terminal."""

import contextlib
import math
import os
import signal
from collections.abc import Sequence

import psutil
import trio

from arena.errors import ArenaError, InputError
from arena.programs.bot import Bot
from arena.progress import Notice, OnProgress
from arena.protocol.answers import check_ready, read_move, read_note
from arena.protocol.faults import FaultError
from arena.protocol.reader import AnswerReader, Message
from arena.settings.limits import EXIT_SECONDS
from arena.text import printable
from arena.workbench.debug_process import DebugProcess, open_debug_process
from arena.workbench.position_text import describe_move, draw_position
from arena.workbench.transcript import AskedTurn, Transcript

_STOP_SECONDS = 0.5  # For gdb to stop the bot.


def chosen_turn(turns: Sequence[AskedTurn], hand: int, move: int) -> AskedTurn:
    """They count from 1, as in a replay."""
    for asked in turns:
        if (asked.hand + 1, asked.event + 1) == (hand, move):
            return asked
    if moves := [str(asked.event + 1) for asked in turns if asked.hand + 1 == hand]:
        advice = f"In that hand it was asked for moves {', '.join(moves)}."
    else:
        hands = ", ".join(dict.fromkeys(str(asked.hand + 1) for asked in turns))
        advice = f"It was asked in hands {hands}." if hands else "It was asked for none."
    raise InputError(f"That seat wasn't asked for move {move} of hand {hand}. {advice}")


async def debug(bot: Bot, sent: Transcript, stop: AskedTurn | None, gdb: bool, report: OnProgress) -> None:
    """The bot shares this process's standard input and error. Raises ArenaError if it breaks the protocol."""
    async with open_debug_process(bot, gdb, stop.line if stop else 0) as process:
        conversation = _Conversation(process, report)
        try:
            await conversation.hold(sent, stop, gdb)
        except FaultError as fault:
            problem = f"faulted {conversation.place} ({fault.kind}). {fault}"
        except EOFError:
            problem = f"ended {conversation.place}, without answering."
        else:
            problem = ""
        await process.input.aclose()
        with trio.move_on_after(math.inf if gdb or (os.isatty(0) and not problem) else EXIT_SECONDS):
            await conversation.drain()
            await process.child.wait()
    if problem and (status := process.child.returncode) and not gdb:
        problem += f" {signal.strsignal(-status)}." if status < 0 else f" Its exit status was {status}."
    if problem:
        raise ArenaError(f"{bot.name} {problem}")


class _Conversation:
    def __init__(self, process: DebugProcess, report: OnProgress) -> None:
        self.place = "before it was ready"
        self._process = process
        self._report = report
        self._reader = AnswerReader(lambda line: report(Notice(line.decode(errors="replace"))))

    async def hold(self, sent: Transcript, stop: AskedTurn | None, gdb: bool) -> None:
        check_ready(await self._ask(sent.lines[:1]))
        self._reader.answers.clear()
        self._reader.wanted = b"play"
        done = 1
        for turn_id, asked in enumerate(sent.turns, 1):
            self.place = f"at hand {asked.hand + 1}, move {asked.event + 1}"
            if asked is stop:
                self._report(Notice(f"\nStopping {self.place}:\n{draw_position(asked.turn)}"))
                if gdb:
                    await self._interrupt()
            answer = await self._ask(sent.lines[done : asked.line + 1])
            self._report(Notice(_describe(asked, answer, turn_id)))
            done = asked.line + 1
            if asked is stop:
                return
        await self._send(sent.lines[done:])

    async def drain(self) -> None:
        with contextlib.suppress(FaultError):
            async for data in self._process.output:
                self._reader.feed(bytes(data))

    async def _ask(self, lines: list[bytes]) -> Message:
        await self._send(lines)
        while not self._reader.answers:
            if not (data := await self._process.output.receive_some()):
                raise EOFError
            self._reader.feed(data)
        return self._reader.take()

    async def _send(self, lines: list[bytes]) -> None:
        with contextlib.suppress(trio.BrokenResourceError):  # The end of its output will show that it has gone.
            await self._process.input.send_all(b"".join(lines))

    async def _interrupt(self) -> None:
        """Hands gdb the bot while it waits for its turn."""
        self._report(Notice("Set a breakpoint in your strategy, and continue."))
        with contextlib.suppress(psutil.NoSuchProcess), trio.move_on_after(_STOP_SECONDS):
            for program in psutil.Process(self._process.child.pid).children():
                program.send_signal(signal.SIGINT)
                while program.status() != psutil.STATUS_TRACING_STOP:
                    await trio.sleep(0.005)


def _describe(asked: AskedTurn, answer: Message, turn_id: int) -> str:
    move, note = read_move(answer, turn_id, asked.turn.moves), read_note(answer)
    text = f"Hand {asked.hand + 1}, move {asked.event + 1}: {describe_move(move, asked.turn)}"
    if asked.played is None:
        text += ", where the match has a fault"
    elif move != asked.played:
        text += f", where the match has {describe_move(asked.played, asked.turn)}"
    return text + (f' "{printable(note)}"' if note else "")
