"""This file finds the toolchains that the sandbox must show, and the versions of those that are installed.

The sandbox shows the system folders anyway, so it needs only the toolchains outside them. They are found from the
organiser's PATH alone, so nothing in a bot's manifest can get a folder shown to it.
"""

import contextlib
import os
import platform
import re
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

import uv

# A version manager puts a shim on the PATH, so these are asked where they really live.
_ASKED = {
    "node": (["-p", "process.execPath"], ""),
    "go": (["env", "GOROOT"], "bin/go"),
    "rustc": (["--print", "sysroot"], "bin/rustc"),
}
_OTHERS = ("java", "javac", "mvn", "gradle", "cc", "c++", "clang", "make", "cmake", "perl", "ruby")
# Only these parts of an installation are shown, because credentials and projects can sit beside them.
_PARTS = ("bin", "lib", "lib64", "libexec", "include", "pyvenv.cfg")
_EXTRA_PARTS = {
    "go": ("pkg", "src", "VERSION", "go.env"),
    "java": ("conf", "jmods", "release"),
    "mvn": ("boot", "conf/logging"),
    "cmake": ("share",),
}
_SYSTEM_PREFIXES = (Path("/"), Path("/usr"), Path("/usr/local"))

_VERSION_COMMANDS = {
    "C": "cc --version",
    "C++": "c++ --version",
    "CMake": "cmake --version",
    "Go": "go version",
    "Java": "java -version",
    "Node.js": "node --version",
    "Rust": "cargo --version",
}


class Toolchains(NamedTuple):
    shown: list[Path]
    path: list[str]


@cache
def find_toolchains() -> Toolchains:
    python = Path(sys.executable)
    programs = [("python", hop) for hop in [*_link_chain(python), Path(sys.base_prefix, "bin", "python3")]]
    programs += [(name, found) for name in (*_ASKED, *_OTHERS) if (found := _real_program(name))]
    shown, path = [], []
    for name, program in programs:
        prefix = program.parent.parent
        if prefix in _SYSTEM_PREFIXES:
            continue
        if program.parent.name == "bin" and prefix not in (Path.home(), Path.home() / ".local"):
            shown += [prefix / part for part in (*_PARTS, *_EXTRA_PARTS.get(name, ()))]
        else:
            shown.append(program)  # Its folder is the organiser's own.
        path.append(str(program.parent))
    with contextlib.suppress(FileNotFoundError):  # Only a bot with requirements needs it.
        shown.append(Path(uv.find_uv_bin()))
    path += ["/usr/local/bin", "/usr/bin", "/bin"]
    return Toolchains([part for part in dict.fromkeys(shown) if part.exists()], list(dict.fromkeys(path)))


@cache
def installed_toolchains() -> dict[str, str]:
    """Return each toolchain's version number, and no more. The rest of what it says may hold a path."""
    found = {name: _version(question.split()) for name, question in _VERSION_COMMANDS.items()}
    return {"Python": platform.python_version()} | {name: version for name, version in found.items() if version}


def _link_chain(path: Path) -> list[Path]:
    chain = [path]
    while chain[-1].is_symlink() and len(chain) < 10:
        chain.append(Path(os.path.normpath(chain[-1].parent / chain[-1].readlink())))
    return [hop for hop in chain if not hop.is_relative_to("/etc")]


def _real_program(name: str) -> Path | None:
    found = shutil.which(name)
    if found is None:
        return None
    program = Path(found).resolve()
    is_shim = "shims" in Path(found).parts or program.name != name or Path(found).with_name("rustup").exists()
    if name in _ASKED and is_shim:
        arguments, inside = _ASKED[name]
        try:
            said = subprocess.run([found, *arguments], cwd="/", capture_output=True, text=True, timeout=20, check=True)
        except (OSError, subprocess.SubprocessError):
            return None
        return Path(said.stdout.strip(), inside)
    if name in ("java", "javac") and is_shim and "JAVA_HOME" in os.environ:
        return Path(os.environ["JAVA_HOME"], "bin", name).resolve()
    return program


def _version(command: list[str]) -> str | None:
    try:
        answer = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=20, check=True, cwd="/")
    except (OSError, subprocess.SubprocessError):
        return None
    found = re.search(rb"\d+(\.\d+)+|\d+", answer.stdout or answer.stderr)
    return found[0].decode() if found else None
