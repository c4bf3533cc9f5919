"""These functions read a bot's files to find where its program starts. Each fills the blanks of one recipe."""

import contextlib
import ctypes.util
import json
import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from arena.errors import InputError
from arena.values import read_toml

Blanks = dict[str, list[str]]

_MAX_BYTES = 1024 * 1024
_C_MAIN = r"\b(?:int|auto|void)\s+main\s*\("
_GO_MAIN = r"^func main\(\)"
_JAVA_MAIN = r"\bvoid\s+main\s*\("
_MAVEN_MAIN = r"<(?:exec\.)?mainClass>\s*([\w.]+)\s*<"
_C_INCLUDE = r"""#[ \t]*include[ \t]*["<]([^">\n]{1,200})"""
_SPEAKS_PROTOCOL = r"\bsdk\b|msgpack|stdin"

_JS_IMPORT = r"""\b(?:from|import|require)[ (]{0,2}["']([^"'\n]{1,200})["']"""
_NODE_MODULES = {"assert", "buffer", "child_process", "console", "crypto", "events", "fs", "module", "os", "path"}
_NODE_MODULES |= {"perf_hooks", "process", "readline", "stream", "string_decoder", "timers", "url", "util", "v8", "vm"}
_NODE_MODULES |= {"worker_threads", "zlib"}


class CantTell(Exception):
    """The files allow no answer, or several. `guess` fills the bot.toml that is printed in its place."""

    def __init__(self, reason: str, guess: Blanks) -> None:
        super().__init__(reason)
        self.guess = guess


def is_called_main(name: str) -> bool:
    return Path(name).stem.lower() in ("bot", "main", "__main__")


def nothing(folder: Path, files: list[str]) -> Blanks:
    return {}


def only_file(folder: Path, files: list[str]) -> Blanks:
    return {"file": [f"./{files[0]}"]}


def has_java_main(folder: Path, files: list[str]) -> bool:
    return bool(_holding(_JAVA_MAIN, folder, files))


def cargo_program(folder: Path, files: list[str]) -> Blanks:
    programs = _cargo_programs(folder, files)
    known: Blanks = {"workspace": []}
    if not programs and "workspace" in read_toml(folder / "Cargo.toml"):
        known = {"workspace": ["--workspace"]}
        for member, own in _parts(folder, files, "Cargo.toml").items():
            programs |= _cargo_programs(folder / member, own)
    with _guessing(known):
        return known | {"program": [_one(sorted(programs), "program", "program", "NAME")]}


def go_package(folder: Path, files: list[str]) -> Blanks:
    packages = sorted({f"./{os.path.dirname(name)}" for name in _holding(_GO_MAIN, folder, files)})
    return {"package": ["." if "./" in packages else _one(packages, "main package", "package", ".")]}


def go_files(folder: Path, files: list[str]) -> Blanks:
    beside = [name for name in files if "/" not in name]
    return {"files": _with_one_main(_GO_MAIN, folder, beside)}


def c_files(folder: Path, files: list[str]) -> Blanks:
    libraries = []
    if _holding(r"<msgpack\.h>", folder, files):  # The library was renamed in its version 6.
        libraries = ["-lmsgpack-c" if ctypes.util.find_library("msgpack-c") else "-lmsgpackc"]
    needs_include = any(
        os.path.isfile(folder / "include" / header) and not os.path.isfile((folder / name).parent / header)
        for name in files
        for header in re.findall(_C_INCLUDE, _read(folder / name))
    )
    with _guessing({"libraries": libraries, "headers": ["-Iinclude"] if needs_include else []}) as known:
        return known | {"files": _with_one_main(_C_MAIN, folder, files)}


def rust_file(folder: Path, files: list[str]) -> Blanks:
    mains = _holding(r"\bfn\s+main\s*\(", folder, files) or files
    return {"file": [_one([f"./{name}" for name in mains], "file with a main", "file", "")]}


def java_files(folder: Path, files: list[str]) -> Blanks:
    with _guessing({"files": [f"./{name}" for name in files]}) as known:
        return known | _java_class(folder, files)


def maven_class(folder: Path, files: list[str]) -> Blanks:
    parts = _parts(folder, files, "pom.xml") if "<module>" in _read(folder / "pom.xml") else {}
    modules = [module for module, own in parts.items() if _starts_a_program(folder / module, own)]
    # A module can be another's dependency only once it has been packaged.
    place, goals = (f"{modules[0]}/", ["package", "-DskipTests"]) if modules else ("", ["compile"])
    with _guessing({"goals": goals, "classpath": [f"{place}target/classes:{place}target/dependency/*"]}) as known:
        if named := re.search(_MAVEN_MAIN, _read(folder / place / "pom.xml")):
            blanks = known | {"class": [named[1]]}
        else:
            blanks = known | _java_class(folder, [name for name in files if name.startswith(place)])
    if len(modules) > 1:
        raise CantTell(f"it has more than one Maven module with a main ({', '.join(modules[:5])})", blanks)
    return blanks


def gradle_program(folder: Path, files: list[str]) -> Blanks:
    """Gradle's files are programs, so only Gradle knows what they make. The answer is a guess for the author to see."""
    scripts = [name for name in files if re.fullmatch(r"(?!buildSrc/|build-logic/)(.*/)?build\.gradle(\.kts)?", name)]
    script = (_holding(r"\bmainClass", folder, scripts) or scripts or [""])[0]
    has_wrapper = all(os.path.isfile(folder / name) for name in ("gradlew", "gradle/wrapper/gradle-wrapper.jar"))
    # The application plugin writes a start script there, and after it one for Windows.
    scripts_made = f"{shlex.quote(os.path.dirname(script) or '.')}/build/install/*/bin/*"
    start = f"set -- {scripts_made}; JAVA_OPTS=-Xmx{{heap_mb}}m exec $1"
    guess = {"gradle": ["sh", "gradlew"] if has_wrapper else ["gradle"], "start": [start]}
    raise CantTell("there is no recipe for Gradle", guess)


def node_arguments(folder: Path, files: list[str]) -> Blanks:
    try:
        package = json.loads((folder / "package.json").read_bytes() if _is_small(folder / "package.json") else b"")
        before, _, last = _get(package, str, "scripts", "start").rpartition("&&")
        start = shlex.split(last)
    except (ValueError, RecursionError) as error:
        raise InputError(f"Its package.json can't be read: {error}.") from None
    steps = " && ".join(filter(None, [_get(package, str, "scripts", "prestart"), before.strip()]))
    named = [(_get(package, str, "main") or "index.js") if word == "." else word for word in start[1:]]
    is_there = any(os.path.isfile(folder / (name + end)) for name in named for end in ("", ".js", "/index.js"))
    # With no build script, only the steps before the start can make a script that isn't there yet.
    needs_steps = steps and named and not is_there and not _get(package, str, "scripts", "build")
    with _guessing({"steps": ["&&", "npm", "exec", "--call", steps] if needs_steps else []}) as known:
        return known | _node_start(folder, files, package, start)


def _node_start(folder: Path, files: list[str], package: object, start: list[str]) -> Blanks:
    if start[:1] == ["node"]:
        return {"arguments": start[1:]}
    if start[:1] in (["tsx"], ["ts-node"]):
        return {"arguments": [f"node_modules/.bin/{start[0]}", *start[1:]]}
    named = [_get(package, str, "bin"), *_get(package, dict, "bin").values(), _get(package, str, "main")]
    for name in named:  # `npm init` writes "main": "index.js", whether or not there is one.
        if isinstance(name, str) and name.endswith("js"):
            made_by_build = _get(package, str, "scripts", "build") and name != "index.js"
            if made_by_build or os.path.isfile(folder / name):
                return {"arguments": [f"./{os.path.normpath(name)}"]}
    scripts = _not_imported(folder, [name for name in files if not re.search(r"\.(config\.\w+|d\.ts)$", name)])
    entry = _one([f"./{name}" for name in scripts], "script to start", "arguments", "bot.js")
    if not entry.endswith("ts"):
        return {"arguments": [entry]}
    if any(_get(package, str, kind, "tsx") for kind in ("dependencies", "devDependencies")):
        return {"arguments": ["--import", "tsx", entry]}
    raise CantTell("its package.json has no start script", {"arguments": [f"dist/{Path(entry).stem}.js"]})


def typescript_file(folder: Path, files: list[str]) -> Blanks:
    imports = {name for file in files for name in _js_imports(folder / file)}
    names = {found[0] for name in imports if (found := re.match(r"(@\w[\w.-]*/)?\w[\w.-]*(?=/|$)", name))}
    scripts = _not_imported(folder, [name for name in files if not name.endswith(".d.ts")])
    file = _one([f"./{name}" for name in scripts], "script to start", "file", "bot.ts")
    return {"file": [file], "packages": sorted(names - _NODE_MODULES)}


def python_arguments(folder: Path, files: list[str]) -> Blanks:
    scripts = [name for name in files if "/" not in name and name not in ("setup.py", "conftest.py", "noxfile.py")]
    if len(mains := [name for name in scripts if is_called_main(name)]) == 1 or len(files) == len(scripts) == 1:
        return {"arguments": [f"./{(mains or scripts)[0]}"]}
    project = read_toml(folder / "pyproject.toml") if os.path.isfile(folder / "pyproject.toml") else {}
    declared = _get(project, dict, "project", "scripts") or _get(project, dict, "tool", "poetry", "scripts")
    path = "import sys; sys.path.insert(0, 'src'); " if os.path.isdir(folder / "src") else "import sys; "
    if declared:
        target = str(declared[_one(sorted(declared), "script in pyproject.toml", "arguments", "")])
        return {"arguments": ["-c", f"{path}import pkgutil; sys.exit(pkgutil.resolve_name({target!r})())"]}
    packages = [found[2] for name in files if (found := re.fullmatch(r"(src/)?(\w+)/__main__\.py", name))]
    if len(packages) == 1 and not _holding(_SPEAKS_PROTOCOL, folder, scripts):
        return {"arguments": ["-c", f"{path}import runpy; runpy.run_module({packages[0]!r}, None, '__main__', True)"]}
    scripts = _not_imported(folder, scripts or [name for name in files if os.path.dirname(name) == "src"])
    return {"arguments": [_one([f"./{name}" for name in scripts], "script to start", "arguments", "bot.py")]}


@contextlib.contextmanager
def _guessing(known: Blanks) -> Iterator[Blanks]:
    """Add the blanks that are known to any guess, so that the bot.toml which is printed works."""
    try:
        yield known
    except CantTell as doubt:
        raise CantTell(str(doubt), known | doubt.guess) from None


def _parts(folder: Path, files: list[str], mark: str) -> dict[str, list[str]]:
    """Group a workspace's files by the nearest inner folder with a `mark` file, and name them from that folder."""
    parts: dict[str, list[str]] = {}
    for path in map(Path, files):
        if part := next((parent for parent in path.parents[:-1] if os.path.isfile(folder / parent / mark)), None):
            parts.setdefault(str(part), []).append(str(path.relative_to(part)))
    return parts


def _cargo_programs(folder: Path, files: list[str]) -> set[str]:
    manifest = read_toml(folder / "Cargo.toml")
    if default := _get(manifest, str, "package", "default-run"):
        return {default}
    programs = {name: _get(manifest, str, "package", "name") for name in files if name == "src/main.rs"}
    programs |= {name: found[1] for name in files if (found := re.fullmatch(r"src/bin/([^/]+)(/main)?\.rs", name))}
    for target in _get(manifest, list, "bin"):
        programs[os.path.normpath(_get(target, str, "path") or _get(target, str, "name"))] = _get(target, str, "name")
    return set(programs.values()) - {""}


def _starts_a_program(module: Path, files: list[str]) -> bool:
    return bool(_holding(_MAVEN_MAIN, module, ["pom.xml"])) or has_java_main(module, files)


def _not_imported(folder: Path, files: list[str]) -> list[str]:
    """Narrow some scripts to those that no other imports, and then to those that look like a bot and not a tool."""
    imported: set[str] = set()
    for name in files:
        if name.endswith(".py"):
            imported.update(re.findall(r"^[ \t]*(?:from|import) +(\w+)", _read(folder / name), re.MULTILINE))
        else:
            imported.update(Path(path).stem for path in _js_imports(folder / name) if path.startswith("."))
    roots = [name for name in files if Path(name).stem not in imported]
    speakers = _holding(_SPEAKS_PROTOCOL, folder, files)
    if not roots or (speakers and set(speakers).isdisjoint(roots) and len(roots) > 1):
        return files
    return [name for name in roots if name in speakers] or roots


def _js_imports(path: Path) -> list[str]:
    lines = [line for line in _read(path).split("\n") if not line.lstrip().startswith(("/", "*", "import type"))]
    return re.findall(_JS_IMPORT, "\n".join(lines))


def _java_class(folder: Path, files: list[str]) -> Blanks:
    classes = []
    for name in _holding(_JAVA_MAIN, folder, files):
        before_main = re.split(_JAVA_MAIN, _read(folder / name))[0]
        package = re.search(r"^[ \t]*package +([\w.]+)", before_main, re.MULTILINE)
        outer = re.findall(r"^(?:public |final |abstract ){0,2}(?:class|record|enum) +(\w+)", before_main, re.MULTILINE)
        classes.append((f"{package[1]}." if package else "") + (outer[-1] if outer else Path(name).stem))
    called_main = [name for name in classes if is_called_main(name.rpartition(".")[2])]
    return {"class": [_one(called_main or classes, "class with a main", "class", "Main")]}


def _with_one_main(main: str, folder: Path, files: list[str]) -> list[str]:
    mains = _holding(main, folder, files)
    others = [f"./{name}" for name in files if name not in mains]
    try:
        return [*([f"./{_one(mains, 'file with a main', 'files', '')}"] if mains else []), *others]
    except CantTell as doubt:
        raise CantTell(str(doubt), {"files": [f"./{mains[0]}", *others]}) from None


def _one(choices: list[str], what: str, blank: str, example: str) -> str:
    for narrowed in (choices, [choice for choice in choices if is_called_main(choice)]):
        if len(narrowed) == 1:
            return narrowed[0]
    listed = ", ".join(choice.removeprefix("./") for choice in choices[:5])
    reason = f"it has more than one {what} ({listed})" if choices else f"it has no {what}"
    raise CantTell(reason, {blank: [choices[0] if choices else example]})


def _holding(pattern: str, folder: Path, files: list[str]) -> list[str]:
    return [name for name in files if re.search(pattern, _read(folder / name), re.MULTILINE)]


def _get(table: object, kind: type, *keys: str) -> Any:
    """Return a nested value, or an empty one if it is missing or mistyped, which the project's own tool will report."""
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table if isinstance(table, kind) else kind()


def _is_small(path: Path) -> bool:
    return path.stat().st_size <= _MAX_BYTES


def _read(path: Path) -> str:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(_MAX_BYTES)
