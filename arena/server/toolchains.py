"""Which languages this machine can build, for the Get started page."""

import platform
import re
import subprocess
from functools import cache

_QUESTIONS = {
    "C": "cc --version",
    "C++": "c++ --version",
    "CMake": "cmake --version",
    "Go": "go version",
    "Java": "java -version",
    "Node.js": "node --version",
    "Rust": "cargo --version",
}


@cache
def installed_toolchains() -> dict[str, str]:
    """Each one's version number. The rest of what it says may hold a path."""
    found = {name: _version(question.split()) for name, question in _QUESTIONS.items()}
    return {"Python": platform.python_version()} | {name: version for name, version in found.items() if version}


def _version(command: list[str]) -> str | None:
    try:
        answer = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=20, check=True, cwd="/")
    except (OSError, subprocess.SubprocessError):
        return None
    found = re.search(rb"\d+(\.\d+)+|\d+", answer.stdout or answer.stderr)
    return found[0].decode() if found else None
