"""Gathering the files that say what a Python bot needs, and keeping them inside its folder. uv reads their meaning."""

import hashlib
import os
import platform
import re
from pathlib import Path
from typing import Any

from arena.errors import InputError, describe
from arena.programs.contents import digest_files, list_files
from arena.programs.manifest import Manifest
from arena.text import printable
from arena.values import decode_text, parse_toml, read_toml

MAX_BYTES = 1024 * 1024
ASKED = "# asked "  # The hash of a bot's inputs follows it.
REMOTE = r"(?:git\+)?(?:https?|ssh)://"
_MOST_FILES = 20
_FILE_NAMES = ("requirements.txt", "requirements.txt.txt")
_UV_PLACES = ("path", "url", "git", "find-links", "index-url", "extra-index-url")
_UV_SETTINGS = (*_UV_PLACES, "index", "no-index", "index-strategy", "prerelease")
_SCRIPT_BLOCK = re.compile(r"(?m)^# /// script *\n(?P<toml>(?:#.*\n)*?)(?:(?P<end># /// *$)|(?!#))")
_THE_ARENA = re.compile(r"(?i)^domino[-_.]arena(?![\w.-])|[/=]domino[-_.]arena(\.git)?(@[\w.]+)?(\[[\w,]*\])?$")
_OPTION = re.compile(r"(-[rcfi]|--requirement|--constraint|--find-links|--index-url|--extra-index-url)[ =]*(.+)")
_PACKAGE = re.compile(r"([\w.\[\], -]+@ ?)?(.*?)(\[[\w, -]*\])?( ?;.*| --hash.*)?")
_PLACE = re.compile(r"[/\\$]|^\.|^file:|\.(whl|zip|tar\.gz)$")


def interpreter_of(manifest: Manifest) -> str:
    """Name the Python that runs the bot, or return "" if none does, or it is one with an environment of its own."""
    program = manifest.run[0]
    if program == "{python}" or re.fullmatch(r"python(3(\.\d+)?)?", program):
        return program
    return "python3" if program.endswith(".py") else ""


def requirements_of(manifest: Manifest, folder: Path) -> str:
    """Return a line that changes when the requirements do, or "" if there are none. Raise InputError for a bad file."""
    if manifest.build or not interpreter_of(manifest):
        return ""
    inputs = Inputs(folder)
    try:
        inputs.add_bot(manifest)
    except OSError as error:
        raise InputError(f"Can't read {describe(error)}") from None
    words = [text.split() for text in inputs.texts.values()]
    summary = ascii((words, inputs.project, inputs.uv, inputs.extras, digest_files(folder, sorted(inputs.files))))
    return f"{ASKED}{hashlib.sha256(summary.encode()).hexdigest()}\n" if inputs.has_packages else ""


def python_mismatch(manifest: Manifest, folder: Path) -> str:
    """Say in a sentence that the bot asks for another Python than the arena's, or return "".

    This is no refusal, because tools write the author's own version there, and most such bots run all the same.
    """
    if interpreter_of(manifest) != "{python}":
        return ""
    try:
        script, project = _script_of(manifest, folder), folder / "pyproject.toml"
        settings: dict[str, Any] = {"project": _script_block(script) if script else None}
        if settings["project"] is None and os.path.isfile(project):
            settings = read_toml(project)
        poetry = _table(settings, "tool", "poetry", "dependencies")
        if not (asked := _table(settings, "project").get("requires-python") or poetry.get("python")):
            return ""
        from packaging.specifiers import Specifier  # It is slow to import.

        here = platform.python_version()
        if all(Specifier(sign + number).contains(here, prereleases=True) for sign, number in _range(asked)):
            return ""
    except (InputError, OSError, ValueError):  # A bad file is reported only if its packages are needed.
        return ""
    asked = printable(str(asked)[:80])
    return f"It asks for Python {asked}, but the arena runs it with Python {here}. If it fails, write it for {here}."


class Inputs:
    """All that uv is given of a bot's folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.texts = {"requirements.txt": ""}  # These are its requirements files, tidied.
        self.files: set[str] = set()  # These are copied as they are.
        # These make a pyproject.toml that uv can read without building the bot.
        self.project: dict[str, Any] = {"name": "arena-bot", "version": "0"}
        self.uv: dict[str, Any] = {}
        self.extras: list[str] = []
        self.has_packages = False

    def add_bot(self, manifest: Manifest) -> None:
        """Add the first that it has of a script's block, a requirements.txt and a pyproject.toml."""
        script = _script_of(manifest, self.folder)
        names = [path.name for path in self.folder.iterdir() if path.name.lower() in _FILE_NAMES and path.is_file()]
        if script and (block := _script_block(script)) is not None:
            self._add_project(block | {"project": block}, script.name)
        elif names:
            self.add_text("requirements.txt", self._read(min(names, key=lambda name: (name != _FILE_NAMES[0], name))))
        else:
            self._add_pyproject()

    def add_text(self, name: str, text: str) -> None:
        """Add a requirements file, and all that it names."""
        self.texts[name] = ""  # A file may include itself.
        lines = re.sub(r"(?m)(^|\s)#.*", "", text).replace("\\\n", " ").split("\n")
        tidied = "\n".join(self._tidy_line(line, os.path.dirname(name) or ".") for line in lines)
        self.texts[name] = tidied + self.texts[name]

    def _tidy_line(self, line: str, parent: str) -> str:
        # An editable package would point into the copy, which is thrown away.
        line = re.sub(r"^(-e|--editable)[ =]*", "", " ".join(line.split()))
        if option := _OPTION.fullmatch(line):
            flag, place = option.groups()
            beside = os.path.join(parent, place)
            if flag not in ("-r", "--requirement", "-c", "--constraint"):
                # uv's releases differ on where an included file's folders are, so these go to the top file.
                found = self._bring(beside if os.path.exists(self.folder / beside) else place)
                self.texts["requirements.txt"] += f"\n{flag} {found}"
                return ""
            if (name := self._inside(beside)) not in self.texts:
                self.add_text(name, self._read(name))
            return f"{flag} ./{os.path.relpath(name, parent)}"
        package = _PACKAGE.fullmatch(line)
        # Every hash is checked anyway, and --require-hashes would refuse the arena's own pins.
        if not package or line in ("", "--require-hashes") or _THE_ARENA.search(line):
            return ""
        name, place, extras, rest = package.groups("")
        if place.removeprefix("file:") in (".", "./"):  # The bot runs from its folder, so it isn't installed.
            self.extras += re.findall(r"[\w-]+", extras)
            self._add_pyproject()
            return ""
        self.has_packages |= not line.startswith("-")
        return name + self._bring(place) + extras + rest if _PLACE.search(place) else line

    def _add_pyproject(self) -> None:
        if os.path.isfile(self.folder / "pyproject.toml"):
            if os.path.isfile(self.folder / "uv.lock"):
                self.files.add(self._inside("uv.lock"))
            self._add_project(read_toml(self.folder / self._inside("pyproject.toml")), "pyproject.toml")

    def _add_project(self, settings: dict[str, Any], where: str) -> None:
        from packaging.requirements import InvalidRequirement, Requirement  # It is slow to import.
        from packaging.utils import canonicalize_name

        project, uv = _table(settings, "project"), _table(settings, "tool", "uv")
        sources = {canonicalize_name(name): source for name, source in _table(uv, "sources").items()}
        kept: dict[str, Any] = {key: uv[key] for key in _UV_SETTINGS if key in uv} | {"sources": {}}

        def tidy(lines: object) -> list[str]:
            if not isinstance(lines, list) or not all(isinstance(line, str) for line in lines):
                raise InputError(f'In {printable(where)}, dependencies must be a list, as in ["numpy", "onnx>=1.17"].')
            try:
                packages = [Requirement(line.strip()) for line in lines if not _THE_ARENA.match(line.strip())]
            except InvalidRequirement as error:  # uv would try to build the bot, and report only how that failed.
                cause = printable(" ".join(str(error).rstrip("~^").split())[:300])
                raise InputError(f"{printable(where)} has a dependency that can't be read. {cause}") from None
            for package in packages:
                if source := sources.get(canonicalize_name(package.name)):
                    kept["sources"][package.name] = source
                if package.url and not re.match(REMOTE, package.url):  # uv takes a relative path only as a source.
                    kept["sources"][package.name], package.url = {"path": package.url}, None
            return [str(package) for package in packages]

        needed = tidy(project["dependencies"] if "dependencies" in project else _from_poetry(settings))
        optional = _table(project, "optional-dependencies") if self.extras else {}
        self.project["dependencies"] = needed
        if "name" in project and (self.extras or "uv.lock" in self.files):  # Only these can refer to the bot by name.
            self.project["name"] = project["name"]
        self.project["optional-dependencies"] = {extra: tidy(lines) for extra, lines in optional.items()}
        kept |= {key: tidy(uv[key]) for key in ("constraint-dependencies", "override-dependencies") if key in uv}
        self.uv = self._tidy_setting("", kept)
        self.has_packages |= bool(needed or self.extras)

    def _tidy_setting(self, key: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {inner: self._tidy_setting(inner, value[inner]) for inner in value if inner != "editable"}
        if isinstance(value, list):
            return [self._tidy_setting(key, item) for item in value]
        return self._bring(str(value)) if key in _UV_PLACES else value

    def _read(self, name: str) -> str:
        path = self.folder / self._inside(name)
        if len(self.texts) > _MOST_FILES:
            raise InputError(f"Its requirements are spread over more than {_MOST_FILES} files.")
        if not path.is_file() or path.stat().st_size > MAX_BYTES:
            raise InputError(f"Its {printable(name)} must be a file of at most 1 MiB.")
        return decode_text(path.read_bytes())

    def _bring(self, place: str) -> str:
        """Add the file or folder at a place, unless that is an address. Return how uv finds it in the copy."""
        if re.match(REMOTE, place):
            return place
        name = self._inside(place)
        inner = [os.path.join(name, file) for file in list_files(self.folder / name)]
        if name == ".":  # Wheels may lie beside the bot's own code, which is no requirement.
            inner = [file for file in inner if file.endswith((".whl", ".zip", ".tar.gz"))]
        self.files.update(map(self._inside, inner if (self.folder / name).is_dir() else [name]))
        return f"./{name}"

    def _inside(self, named: str) -> str:
        name = os.path.normpath(named.replace("\\", "/").removeprefix("file:"))
        leaves = os.path.isabs(name) or name.startswith("../") or "${" in name or not os.path.exists(self.folder / name)
        if leaves or not (self.folder / name).resolve().is_relative_to(self.folder.resolve()):
            raise InputError(
                f"Its requirements name {printable(named[:200])}, which isn't in its folder, "
                "so put it there or ask for the package by name and version."
            )
        return name


def _script_of(manifest: Manifest, folder: Path) -> Path | None:
    scripts = (folder / word for word in manifest.run if word.lower().endswith(".py"))
    return next(filter(os.path.isfile, scripts), None)


def _script_block(script: Path) -> dict[str, Any] | None:
    with script.open("rb") as file:
        block = _SCRIPT_BLOCK.search(decode_text(file.read(MAX_BYTES)) + "\n")
    if not block:
        return None
    if not block["end"]:
        raise InputError(f"In {printable(script.name)}, the comments after `# /// script` must end with `# ///`.")
    return parse_toml(re.sub(r"(?m)^#", "", block["toml"]).encode(), f"The script block of {printable(script.name)}")


def _from_poetry(settings: dict[str, Any]) -> list[str]:
    """Write Poetry's entries in the standard form, since uv would have to build the bot to read them."""
    lines = []
    for name, value in _table(settings, "tool", "poetry", "dependencies").items():
        entry = value if isinstance(value, dict) else {"version": value}
        if name == "python" or _THE_ARENA.match(name) or entry.get("optional"):
            continue
        try:
            if unknown := entry.keys() - {"version", "extras", "markers", "python", "platform", "optional"}:
                raise ValueError(f"it has `{min(unknown)}`")
            markers = [f"python_version {sign} '{number}'" for sign, number in _range(entry.get("python", "*"))]
            markers += [f"sys_platform == '{entry['platform']}'"] if "platform" in entry else []
            markers += [f"({entry['markers']})"] if "markers" in entry else []
            versions = ",".join(sign + number for sign, number in _range(entry.get("version", "*")))
            line = f"{name}[{','.join(entry.get('extras', []))}]{versions}"
        except (ValueError, TypeError) as error:
            what = printable(f"{name} ({error})"[:300])
            raise InputError(f"The arena can't follow Poetry's entry for {what}, so add a requirements.txt.") from None
        lines.append(f"{line}; {' and '.join(markers)}" if markers else line)
    return lines


def _range(version: object) -> list[tuple[str, str]]:
    """Return one of Poetry's ranges as standard comparisons, or raise ValueError."""
    from packaging.specifiers import SpecifierSet

    text = re.sub(r"^=?(?=\d)", "==", str(version).strip().removeprefix("*"))
    if found := re.fullmatch(r"([\^~]) ?(\d+(?:\.\d+)*)", text):
        parts = found[2].split(".")
        kept = 2 if found[1] == "~" else next((at + 1 for at, part in enumerate(parts) if int(part)), len(parts))
        text = f">={found[2]},=={'.'.join(parts[:kept])}.*"
    return sorted((one.operator, one.version) for one in SpecifierSet(text))


def _table(table: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table if isinstance(table, dict) else {}
