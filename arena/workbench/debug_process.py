"""A bot's process with the protocol on pipes, and the terminal left to it or to gdb."""

import contextlib
import os
import shlex
import shutil
import tempfile
from collections.abc import AsyncIterator
from typing import Any, NamedTuple

import psutil
import trio
from trio.lowlevel import FdStream

from arena.errors import InputError
from arena.programs.bot import Bot, expand
from arena.runtime.environment import bot_environment
from arena.runtime.launch import locate


class DebugProcess(NamedTuple):
    child: trio.Process  # The bot, or its gdb.
    input: FdStream
    output: FdStream


@contextlib.asynccontextmanager
async def open_debug_process(bot: Bot, gdb: bool, chosen_line: int) -> AsyncIterator[DebugProcess]:
    if gdb and not shutil.which("gdb"):
        raise InputError("gdb isn't installed.")
    (its_input, to_bot), (from_bot, its_output), terminal = os.pipe(), os.pipe(), os.dup(0)
    with tempfile.TemporaryDirectory(prefix="arena-") as scratch:
        command = locate(expand(bot.run), bot)
        env = bot_environment(bot, os.environ, scratch, bot.packages, building=False)
        options: dict[str, Any]
        if gdb:
            run = f"run {shlex.join(command[1:])} < /dev/fd/{its_input} > /dev/fd/{its_output}"
            command = ["gdb", "--quiet", "-ex", run, "--args", command[0]]
            options = {"env": env | {"SHELL": "/bin/sh"}, "pass_fds": [its_input, its_output]}
        else:
            env["ARENA_DEBUG_INPUT"] = f"{terminal} {chosen_line}"  # For sdk.py.
            options = {"env": env, "stdin": its_input, "stdout": its_output, "pass_fds": [terminal]}
        async with FdStream(to_bot) as writer, FdStream(from_bot) as reader:
            try:
                child = await trio.lowlevel.open_process(command, cwd=bot.folder, **options)
            except OSError as error:
                raise InputError(f"Can't start {bot.name} with {shlex.join(command)}: {error.strerror}.") from None
            finally:
                for descriptor in (its_input, its_output, terminal):
                    os.close(descriptor)
            try:
                yield DebugProcess(child, writer, reader)
            finally:
                await _end(child)


async def _end(child: trio.Process) -> None:
    """It shares the terminal's process group, so its children are found one by one."""
    if child.poll() is None:
        for descendant in psutil.Process(child.pid).children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                descendant.kill()
        child.kill()
    with trio.CancelScope(shield=True):
        await child.wait()
