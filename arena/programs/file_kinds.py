"""Telling a bot's code from its data, and its sources from what a compiler made."""

import os
from pathlib import Path

USUAL_OUTPUTS = {"target", "node_modules", "build", "dist", "out", "obj", ".gradle"}
_OBJECTS = {".o", ".obj", ".class", ".gch", ".tsbuildinfo"}
_LIBRARIES = {".a", ".so", ".dylib", ".dll", ".jar", ".node", ".wasm"}
_CODE = {".py", ".pyc", ".js", ".mjs", ".cjs", ".ts", ".sh", ".pl", ".pm", ".rb", ".lua", ".php", ".java"}
_EXECUTABLE_STARTS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"MZ\x90\x00")  # Linux, macOS and Windows.


def is_library(path: Path) -> bool:
    return path.suffix in _LIBRARIES or ".so." in path.name


def is_compiled(path: Path) -> bool:
    """An executable or an object file. A library doesn't count, since projects often bring those ready-made."""
    return not is_library(path) and (path.suffix in _OBJECTS or _start(path).startswith(_EXECUTABLE_STARTS))


def is_code(path: Path) -> bool:
    return path.suffix.lower() in _CODE or is_library(path) or is_compiled(path) or _start(path).startswith(b"#!")


def _start(path: Path) -> bytes:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return b""
    with path.open("rb") as file:
        return file.read(4)
