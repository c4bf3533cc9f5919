"""This last step of the recipes for make and CMake puts the program that they have just made at .arena-out/bot.

It runs inside the build, in the bot's folder.
"""

import os
import sys
from pathlib import Path

_OUT = Path(".arena-out")
_STARTS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")  # Linux has the first, and macOS the others.
_BUILDS = {
    "make": "make -B",
    "cmake": "cmake -S . -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build",
}


def made_programs() -> list[Path]:
    started = (_OUT / "started").stat().st_ctime_ns
    found = []
    for parent, folders, names in os.walk("."):
        folders[:] = [name for name in folders if name not in ("CMakeFiles", "_deps", ".git", "deps")]
        paths = (Path(parent, name) for name in names)
        found += [path for path in paths if _is_program(path) and path.stat().st_ctime_ns >= started]
    return sorted(found)


def main(tool: str) -> None:
    programs = made_programs()
    not_tests = [path for path in programs if "test" not in path.name.lower()]
    called_main = [path for path in programs if path.name.lower() in ("bot", "main")]
    chosen = next((choices[0] for choices in (programs, not_tests, called_main) if len(choices) == 1), None)
    (_OUT / "bot").unlink(missing_ok=True)
    if chosen and tool == "make":
        (_OUT / "bot").symlink_to(".." / chosen)
    elif chosen:
        chosen.replace(_OUT / "bot")
    if tool == "cmake":  # It links only what is missing or stale, and the next build must offer the same choice.
        for path in programs:
            path.unlink(missing_ok=True)
    if not chosen:
        made = f"several programs ({', '.join(path.name for path in programs[:5])})" if programs else "no program"
        example = str(programs[0]).replace(f"{_OUT}/cmake/", "build/") if programs else "PROGRAM"
        manifest = f'    build = "{_BUILDS[tool]}"\n    run = ["./{example}"]'
        sys.exit(f"{tool} made {made}, so the bot needs a bot.toml with these lines:\n\n{manifest}")


def _is_program(path: Path) -> bool:
    if path.is_symlink() or not path.is_file() or {".so", ".dylib", ".o"} & set(path.suffixes):
        return False
    with path.open("rb") as file:
        return os.access(path, os.X_OK) and file.read(4) in _STARTS


if __name__ == "__main__":
    main(sys.argv[1])
