"""Starting one of a bot's commands, confined or not, with a scratch folder of its own."""

import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from arena.errors import ArenaError
from arena.programs.bot import Bot, expand
from arena.runtime.process import ProcessTree
from arena.runtime.sandbox.bubblewrap import Sandbox, SandboxUnavailable, require_sandbox
from arena.system.cleanup import remove_folder


def launch(
    bot: Bot, sandbox: Sandbox | None, scratch_parent: str | None, on_log: Callable[[bytes], None], building: bool
) -> tuple[ProcessTree, Path]:
    """The caller removes the scratch folder once the processes are dead."""
    try:
        if sandbox:
            require_sandbox()
    except SandboxUnavailable as error:
        raise SandboxUnavailable(f"{error}\n{sandbox and sandbox.if_unavailable}".strip()) from None
    try:
        scratch = Path(tempfile.mkdtemp(prefix="arena-", dir=scratch_parent))
    except OSError as error:
        raise ArenaError(f"Can't make a scratch folder for a bot: {error.strerror or error}.") from None
    try:
        command = _locate(bot.build if building else bot.run, bot)
        if sandbox:
            return ProcessTree(sandbox.wrap(bot, command, scratch, building), "/", {}, on_log, confined=True), scratch
        # A fixed hash seed lets a Python bot that loops over a set of strings repeat its moves.
        env = {"PYTHONHASHSEED": "0", **os.environ, **bot.env, "TMPDIR": str(scratch)}
        return ProcessTree(command, bot.folder, env, on_log), scratch
    except BaseException:
        remove_folder(scratch)
        raise


def missing_toolchain(bot: Bot) -> str:
    programs = [_locate(command, bot)[0] for command in (bot.build, bot.run) if command]
    return next((program for program in programs if "/" not in program and not shutil.which(program)), "")


def _locate(command: tuple[str, ...], bot: Bot) -> list[str]:
    """A bare name that isn't on the PATH may be a file in the bot's folder."""
    program, *arguments = expand(command)
    if "/" not in program and not shutil.which(program) and os.path.isfile(os.path.join(bot.folder, program)):
        program = f"./{program}"
    return [program, *arguments]
