"""`Conditions` are what a bot plays under, and `launch` starts one of its commands, in the sandbox or outside it."""

import os
import resource
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from arena.dominoes import Rules
from arena.dominoes.limits import STACK_BYTES, Limits
from arena.errors import ArenaError, InputError
from arena.files import remove_folder
from arena.play.commands import Command
from arena.play.process import ProcessTree
from arena.play.sandbox import Sandbox, SandboxUnavailable, require_sandbox


@dataclass(frozen=True)
class Conditions:
    rules: Rules
    limits: Limits
    sandbox: Sandbox | None = None
    build_bytes: int = 8 << 30  # A build may take this much disk, with all that it fetches.

    def refusing(self, hosts: Iterable[str]) -> "Conditions":
        """Keep builds from these hosts too, where their connections are limited. The result equals the original."""
        if not (self.sandbox and (access := self.sandbox.build_access)):
            return self
        access = replace(access, refused=(*access.refused, *hosts))
        return replace(self, sandbox=replace(self.sandbox, build_access=access))


def launch(
    command: Command, sandbox: Sandbox | None, scratch_parent: str | None, on_log: Callable[[bytes], None]
) -> tuple[ProcessTree, Path]:
    """Start the command with a scratch folder of its own, which the caller removes once the processes are dead."""
    if sandbox:
        try:
            require_sandbox()
        except SandboxUnavailable as error:
            raise SandboxUnavailable(f"{error}\n{sandbox.if_unavailable}".strip()) from None
    stack_bytes = None if command.building else _stack_for_a_bot()
    try:
        scratch = Path(tempfile.mkdtemp(prefix="arena-", dir=scratch_parent))
    except OSError as error:
        raise ArenaError(f"Can't make a scratch folder for a bot: {error.strerror or error}.") from None
    try:
        if sandbox:
            return ProcessTree(sandbox.wrap(command, scratch), "/", {}, on_log, True, stack_bytes), scratch
        if command.copy_root:
            on_log = partial(_without, os.fsencode(command.copy_root), on_log)
        env = command.environment(os.environ, str(scratch))
        return ProcessTree(command.located(), str(command.folder), env, on_log, False, stack_bytes), scratch
    except BaseException:
        remove_folder(scratch)
        raise


def _without(text: bytes, on_log: Callable[[bytes], None], data: bytes) -> None:
    on_log(data.replace(text, b""))


def _stack_for_a_bot() -> int:
    ceiling = resource.getrlimit(resource.RLIMIT_STACK)[1]
    if ceiling != resource.RLIM_INFINITY and ceiling < STACK_BYTES:
        raise InputError(
            f"Every bot has a stack of {STACK_BYTES >> 20} MiB, and this shell allows only {ceiling >> 10:,} KiB. "
            f"Start the arena from one where `ulimit -Hs` is {STACK_BYTES >> 10} or more."
        )
    return STACK_BYTES
