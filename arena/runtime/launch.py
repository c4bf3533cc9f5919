"""Starting one of a bot's commands, confined or not, with a scratch folder of its own."""

import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from arena.errors import ArenaError
from arena.programs.bot import Bot, build_steps, expand
from arena.programs.snapshot import as_begun
from arena.runtime.environment import bot_environment
from arena.runtime.process import ProcessTree
from arena.runtime.sandbox.bubblewrap import Sandbox, SandboxUnavailable, require_sandbox
from arena.settings.limits import Limits
from arena.system.cleanup import remove_folder


def launch(
    bot: Bot,
    sandbox: Sandbox | None,
    scratch_parent: str | None,
    on_log: Callable[[bytes], None],
    building: bool,
    memory_mb: int = Limits().memory_mb,
) -> tuple[ProcessTree, Path]:
    """The caller removes the scratch folder once the processes are dead."""
    bot = bot if building else as_begun(bot)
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
        command = locate(expand(bot.build if building else bot.run, memory_mb), bot)
        if sandbox:
            return ProcessTree(sandbox.wrap(bot, command, scratch, building), "/", {}, on_log, confined=True), scratch
        env = bot_environment(bot, os.environ, str(scratch), bot.packages, building)
        return ProcessTree(command, bot.folder, env, on_log), scratch
    except BaseException:
        remove_folder(scratch)
        raise


def missing_toolchain(bot: Bot) -> str:
    programs = [locate(expand(command), bot)[0] for command in (*build_steps(bot.build), bot.run) if command]
    return next((program for program in programs if "/" not in program and not shutil.which(program)), "")


def locate(command: list[str], bot: Bot) -> list[str]:
    """A bare name that isn't on the PATH may be a file in the bot's folder."""
    program, *arguments = command
    if "/" not in program and not shutil.which(program) and os.path.isfile(os.path.join(bot.folder, program)):
        program = f"./{program}"
    return [program, *arguments]
