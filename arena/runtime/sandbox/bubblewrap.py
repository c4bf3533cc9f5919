"""The command line that runs a program confined."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from arena.errors import ArenaError
from arena.programs.bot import Bot
from arena.runtime.sandbox import syscalls
from arena.runtime.sandbox.build_access import BuildAccess
from arena.runtime.sandbox.build_network import BuildNetwork
from arena.runtime.sandbox.visible_files import environment_arguments, file_arguments
from arena.system import IS_LINUX, LISTS_CHILDREN

SCRATCH_MB = 64
OWN_TASKS = 2  # bubblewrap and its init.
_SHARED_MEMORY_MB = 8
_ISOLATION = ["--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL", "--die-with-parent"]
_IDENTITY = ["--uid", "1000", "--gid", "1000", "--hostname", "arena"]
_PASSWD = "bot:x:1000:1000::/tmp:/bin/sh\n"  # The JVM takes its home folder from here.
# bubblewrap keeps its standard output open, which would hide a bot's closing it. So the real one
# travels as descriptor 3. A line on descriptor 5 tells us that the sandbox itself came up.
_OUTSIDE = 'exec "$@" 3>&1 >/dev/null 4<"$0/filter" 5>"$0/entered" 6<"$0/passwd"'
# --die-with-parent takes hold only after set-up. If we died meanwhile, writing a blank line to us fails.
_INSIDE = 'echo >&5; echo >&3 && exec "$@" >&3 3>&- 5>&-'


class SandboxUnavailable(ArenaError):
    """This machine can't confine a program at all."""


@dataclass(frozen=True)
class Sandbox:
    hidden: tuple[str, ...] = ()  # Results and other bots, in case they lie inside a folder that is shown.
    build_network: bool = True
    if_unavailable: str = ""  # Advice to add to that error.
    build_access: BuildAccess | None = None  # None: all of the machine's network.

    def wrap(self, bot: Bot, command: Sequence[str], scratch: Path, building: bool = False) -> list[str]:
        """Run the result with an empty environment. `scratch` is an empty folder that only it uses."""
        (scratch / "filter").write_bytes(syscalls.seccomp_filter(building))
        (scratch / "passwd").write_text(_PASSWD)
        network = building and self.build_network
        limited = BuildNetwork(self.build_access, scratch) if network and self.build_access else None
        if building:
            (scratch / "home").mkdir()  # On disk, because package caches are large.
            temporary = ["--bind", str(scratch / "home"), "/tmp"]
        else:
            temporary = ["--size", str(SCRATCH_MB << 20), "--tmpfs", "/tmp"]
        return [
            *(limited.outside() if limited else ()),
            *("/bin/sh", "-c", _OUTSIDE, str(scratch), shutil.which("bwrap") or "bwrap"),
            *_ISOLATION,
            *["--share-net"] * (network and not limited),
            *_IDENTITY,
            *("--seccomp", "4", "--ro-bind-data", "6", "/etc/passwd"),
            *("--proc", "/proc", "--dev", "/dev", "--size", str(_SHARED_MEMORY_MB << 20), "--tmpfs", "/dev/shm"),
            *temporary,
            *file_arguments(bot, self.hidden, building, network),
            *environment_arguments(bot, building, network),
            *(limited.arguments() if limited else ()),
            *("--remount-ro", "/dev", "--remount-ro", "/proc", "--remount-ro", "/"),
            *("/bin/sh", "-c", _INSIDE, "sandbox", *(limited.inside(command) if limited else command)),
        ]


def require_entered(scratch: Path, log: bytes) -> None:
    """Raise ArenaError if it was the sandbox that failed, and not the program in it."""
    marker = scratch / "entered"
    if not marker.exists() or not marker.stat().st_size:
        raise ArenaError(f"The sandbox failed to start: {log.decode(errors='replace').strip()[-300:]}")


@cache
def require_sandbox() -> None:
    """Raise SandboxUnavailable, with the mend, unless a program can run confined on this machine."""
    if sys.platform == "linux" and not LISTS_CHILDREN:
        raise SandboxUnavailable(
            "The sandbox needs /proc/PID/task/TID/children to follow a bot's processes, and this Linux has none. "
            "Use a kernel built with CONFIG_PROC_CHILDREN, as the usual distributions' are, or a virtual machine."
        )
    if not IS_LINUX or not syscalls.is_supported():
        raise SandboxUnavailable("The sandbox needs Linux on x86-64 or arm64. Elsewhere, use a Linux virtual machine.")
    if not shutil.which("bwrap"):
        raise SandboxUnavailable("The sandbox needs bubblewrap. Install it, as with: sudo apt install bubblewrap")
    with tempfile.TemporaryDirectory(prefix="arena-") as scratch:
        command = Sandbox().wrap(Bot("trial", os.sep, (), files=()), ["true"], Path(scratch))
        trial = subprocess.run(command, env={}, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if trial.returncode:
        raise SandboxUnavailable(
            f"The sandbox can't start here: {trial.stderr.strip()}\n"
            "It needs bubblewrap 0.8 or later, and user namespaces. On Ubuntu 24.04 and later, allow them with: "
            "sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0. In Docker, run with --privileged."
        )
