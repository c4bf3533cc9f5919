"""A `Sandbox` makes the command line that runs a bot or its build confined by bubblewrap.

The program sees only the files and variables that are listed here, and syscalls.py filters its system calls.
docs/hosting.md says what that stops.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import msgpack

import arena
from arena.errors import ArenaError
from arena.play import syscalls
from arena.play.build_network import BuildAccess, BuildNetwork
from arena.play.commands import Command
from arena.play.mirrors import MIRROR_VARIABLES
from arena.play.toolchains import find_toolchains
from arena.programs.versions import IN_SANDBOX, Bot
from arena.system import IS_LINUX, LISTS_CHILDREN

SCRATCH_MB = 64
OWN_TASKS = 2  # The sandbox's own tasks are bubblewrap and its init.
_SHARED_MEMORY_MB = 8
_ISOLATION = ["--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL", "--die-with-parent"]
_IDENTITY = ["--uid", "1000", "--gid", "1000", "--hostname", "arena"]
_PASSWD = "bot:x:1000:1000::/tmp:/bin/sh\n"  # The JVM takes its home folder from here.
# bubblewrap keeps its standard output open, which would hide a bot's closing it. So the real one
# travels as descriptor 3. A line on descriptor 5 tells us that the sandbox itself came up.
_OUTSIDE = 'exec "$@" 3>&1 >/dev/null 4<"$0/filter" 5>"$0/entered" 6<"$0/passwd"'
# --die-with-parent takes hold only after set-up. If we died meanwhile, writing a blank line to us fails.
_INSIDE = 'echo >&5; echo >&3 && exec "$@" >&3 3>&- 5>&-'

_BOT_FOLDER = Path(IN_SANDBOX)
_LIBRARIES = Path("/opt/arena-python")
_PACKAGES = Path("/opt/arena-packages")
_CACHE = Path("/cache")
_CACHE_VARIABLES = {
    "XDG_CACHE_HOME": str(_CACHE),  # pip uses this, and so does Go for its compiled packages.
    "CARGO_HOME": f"{_CACHE}/cargo",
    "GOMODCACHE": f"{_CACHE}/go-modules",
    "GOFLAGS": "-modcacherw",  # Otherwise nobody could delete Go's modules.
    "GRADLE_USER_HOME": f"{_CACHE}/gradle",
    "MAVEN_OPTS": f"-Dmaven.repo.local={_CACHE}/maven",
    "npm_config_cache": f"{_CACHE}/npm",
}
_SYSTEM = ("usr", "bin", "sbin", "lib", "lib32", "lib64", "libx32", "nix/store")
_MOST_LINKS = 40
_SETTINGS: tuple[str, ...] = (
    "ld.so.*",
    "alternatives",
    "localtime",
    "java*",
    "maven/m2.conf",
    "maven/logging",
    "perl",
    "python3*",
)
_SETTINGS += ("ssl/certs", "ssl/openssl.cnf", "pki/tls/certs", "pki/ca-trust", "ca-certificates", "crypto-policies")
_NETWORK_SETTINGS = ("resolv.conf", "hosts", "nsswitch.conf", "services", "protocols")
_PRIVATE = ("/usr/etc", "/usr/local/etc", "/usr/src", "/usr/local/src")
_NETWORK_VARIABLES = (
    *("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "PIP_CERT", "CARGO_HTTP_CAINFO"),
    *MIRROR_VARIABLES,
)


class SandboxUnavailable(ArenaError):
    """This machine can't confine a program at all."""


@dataclass(frozen=True)
class Sandbox:
    hidden: tuple[str, ...] = ()  # Results and other bots are named here, in case they lie in a folder that is shown.
    build_network: bool = True
    if_unavailable: str = ""  # This advice is added to a SandboxUnavailable error.
    build_access: BuildAccess | None = None  # With None, a build has all of the machine's network.

    def wrap(self, command: Command, scratch: Path) -> list[str]:
        """Return the confined command line, to be run with an empty environment.

        `scratch` is an empty folder that only this command uses.
        """
        building, words = command.building, command.located()
        (scratch / "filter").write_bytes(syscalls.seccomp_filter(building))
        (scratch / "passwd").write_text(_PASSWD)
        network = building and self.build_network
        limited = BuildNetwork(self.build_access, scratch) if network and self.build_access else None
        if building:
            (scratch / "home").mkdir()  # It is on disk, because package caches are large.
            temporary = ["--bind", str(scratch / "home"), "/tmp"]
        else:
            temporary = ["--size", str(SCRATCH_MB << 20), "--tmpfs", "/tmp"]
        return [
            *(limited.outside() if limited else ()),
            *("/bin/sh", "-c", _OUTSIDE, str(scratch), shutil.which("bwrap") or "bwrap"),
            *_ISOLATION,
            *(["--share-net"] if network and not limited else []),
            *_IDENTITY,
            *("--seccomp", "4", "--ro-bind-data", "6", "/etc/passwd"),
            *("--proc", "/proc", "--dev", "/dev", "--size", str(_SHARED_MEMORY_MB << 20), "--tmpfs", "/dev/shm"),
            *temporary,
            *_file_arguments(command, self.hidden, network),
            *_environment_arguments(command, network),
            *(limited.arguments() if limited else ()),
            *("--remount-ro", "/dev", "--remount-ro", "/proc", "--remount-ro", "/"),
            *("/bin/sh", "-c", _INSIDE, "sandbox", *(limited.inside(words) if limited else words)),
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
        command = Sandbox().wrap(Command(["true"], Path(scratch)), Path(scratch))
        trial = subprocess.run(command, env={}, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if trial.returncode:
        raise SandboxUnavailable(
            f"The sandbox can't start here: {trial.stderr.strip()}\n"
            "It needs bubblewrap 0.8 or later, and user namespaces. In Docker, run with --privileged. "
            "On Ubuntu 24.04 and later, this allows them, and lasts through a reboot:\n"
            "  echo kernel.apparmor_restrict_unprivileged_userns=0 | sudo tee /etc/sysctl.d/60-arena.conf\n"
            "  sudo sysctl --system"
        )


def sandbox_for(bots: Iterable[Bot], results: Path) -> Sandbox:
    """Return a sandbox that hides the results and each bot's source, even where one bot's folder holds another's."""
    sources = {bot.version: path for bot in bots if bot.version.source and (path := bot.version.source.path)}
    originals = {path for version, path in sources.items() if version.source and not version.source.command}
    copies = [
        version.built / other.relative_to(path)
        for version, path in sources.items()
        for other in originals
        if path in originals and path in other.parents
    ]
    return Sandbox(tuple(map(str, [results.resolve(), *sorted(originals), *copies])))


def _file_arguments(command: Command, hidden: Sequence[str], network: bool) -> list[str]:
    """Show only the files that are allowed, and cover each `hidden` path that lies inside something shown."""
    arguments: list[str] = []
    covers: list[str] = []
    secrets = [Path(path) for path in (*hidden, *_PRIVATE)]
    mirrored = [Path("/", name) for name in _SYSTEM]  # These are shown at their own paths, with their links.

    def show(source: Path, place: Path, option: str = "--ro-bind") -> None:
        if source == place:
            mirrored.append(place := _past_links(place, mirrored))
        arguments.extend([option, str(source), str(place)])
        for inside in _outermost(source.resolve(), secrets):
            if (source / inside).is_dir():
                arguments.extend(["--tmpfs", str(place / inside)])
                covers.extend(["--remount-ro", str(place / inside)])
            elif place != _BOT_FOLDER:  # A file in its folder is its own, even if another bot runs it too.
                arguments.extend(["--ro-bind", os.devnull, str(place / inside)])

    for folder in (Path("/", name) for name in _SYSTEM):
        if folder.is_symlink():
            arguments += ["--symlink", os.readlink(folder), str(folder)]
        elif folder.exists():
            show(folder, folder)
    patterns = _SETTINGS + _NETWORK_SETTINGS if network else _SETTINGS
    settings = [path for pattern in patterns for path in Path("/etc").glob(pattern) if path.exists()]
    for path in (*settings, *find_toolchains().shown):
        show(path, path)
    for package in (arena, msgpack):
        show(Path(package.__path__[0]), _LIBRARIES / package.__name__)
    if command.packages:
        show(command.packages, _PACKAGES)
    if command.fetched:
        command.fetched.mkdir(parents=True, exist_ok=True)
        show(command.fetched, _CACHE, "--bind")
    show(command.folder, _BOT_FOLDER, "--bind" if command.building else "--ro-bind")
    return [*arguments, *covers, "--chdir", str(_BOT_FOLDER)]


def _environment_arguments(command: Command, network: bool) -> list[str]:
    env = {"PATH": ":".join(find_toolchains().path), "HOME": "/tmp", "LANG": "C.UTF-8"}
    if command.fetched:
        env |= _CACHE_VARIABLES
    if network:
        # An address with an @ in it holds a password.
        env |= {key: value for key in _NETWORK_VARIABLES if (value := os.getenv(key)) and "@" not in value}
    env = command.environment(env, "/tmp", _PACKAGES)
    env["PYTHONPATH"] = ":".join(filter(None, [env.get("PYTHONPATH"), str(_LIBRARIES)]))
    return ["--clearenv", *(word for pair in env.items() for word in ("--setenv", *pair))]


def _past_links(path: Path, mirrored: Sequence[Path]) -> Path:
    """Return where the path leads in the sandbox. Before 0.12, bubblewrap can't mount through an absolute link."""
    for _ in range(_MOST_LINKS):
        links = (step for step in (*path.parents[::-1], path) if step.is_symlink())
        link = next((link for link in links if any(folder in link.parents for folder in mirrored)), None)
        if link is None:
            break
        path = Path(os.path.normpath(link.parent / link.readlink() / path.relative_to(link)))
    return path


def _outermost(root: Path, secrets: Iterable[Path]) -> list[Path]:
    """Return the secrets that are strictly inside `root` and not inside one another, relative to it."""
    prefix = f"{root}/"
    inside = {secret for secret in secrets if str(secret).startswith(prefix) and secret.exists()}
    return sorted(secret.relative_to(root) for secret in inside if inside.isdisjoint(secret.parents))
