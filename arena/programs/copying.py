"""A source is copied within limits, mended, given a bot.toml and hashed, which makes a version's source/ folder.

Runs, checks and submissions all come through `copy_source`. Archives, repositories and submissions are copied by a
process of their own, `python -m arena.programs.copying`, whose limits hold for every decompressor and parser.
"""

import contextlib
import json
import os
import pickle
import re
import resource
import shutil
import signal
import subprocess
import sys
import time
from codecs import BOM_UTF8
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from arena.errors import ArenaError, InputError
from arena.files import ScratchFolder, check_cancelled, remove_folder
from arena.programs.archives import (
    OWN_LIMITS,
    LimitedFolder,
    SizeLimits,
    is_archive,
    require_links_inside,
    take_archive,
    take_entry,
)
from arena.programs.contents import Filter, build_outputs, digest_folder, is_result, list_files, starts_with, walk
from arena.programs.git import take_git
from arena.programs.house import house_folder
from arena.programs.manifest import MANIFEST, Manifest, find_manifest, name_from_file, read_fields
from arena.programs.neighbours import compose_accents, files_used_by, require_no_hidden_module, supply_sdk
from arena.programs.platforms import is_class_download
from arena.programs.recipes import SUFFIXES, find_root, is_project, is_source, manifest_by_recipe, read_project
from arena.programs.requirements import python_mismatch, requirements_of
from arena.programs.sources import HOUSE, Source, league_version_holding
from arena.programs.versions import OUTSIDE, SOURCE, Version, altered, read_record
from arena.system import host
from arena.system.cleanup import set_limit, signal_groups
from arena.text import printable
from arena.values import decode_text

_SECONDS = 300
_MEMORY_MB = 512
_MAIN_STEMS = ("bot", "main")
_LOGS = (".log", "nohup.out")  # The arena's own output is often redirected into the bot's folder.
_MOST_WRAPPINGS = 3  # An archive can be made to hold itself.
_MOST_NAMED = 5
_MOST_NOTES = 12


def copy_source(source: Source, folder: Path, limits: SizeLimits | None = None, sandboxed: bool = True) -> Version:
    """Make `folder`/source. Raise InputError for a bad source.

    `limits` are a league's, and make this a submission. Any other bot that isn't `sandboxed` keeps its surroundings.
    """
    copier = _Copier(source, folder.resolve(), limits, sandboxed or limits is not None)
    with ScratchFolder(folder, ".copying-") as scratch:
        if limits or source.is_git or is_archive(Path(source.place)):
            return _copy_in_own_process(copier, scratch)
        return copier.copy(scratch)


@dataclass(frozen=True)
class _Copier:
    source: Source
    folder: Path
    limits: SizeLimits | None
    sandboxed: bool

    def copy(self, scratch: Path) -> Version:
        destination = LimitedFolder(scratch / "files", self.limits)
        root = destination.root
        try:
            if self.source.command:
                version = self._take_command(destination)
            else:
                root, version = self._take_project(destination, scratch)
            if not version.home:
                _require_program_kept(version.manifest, root, destination)
            require_no_hidden_module(version.home or root, self.source.command or version.manifest.run)
            supply_sdk(root, version.manifest)
            requirements = version.requirements or requirements_of(version.manifest, root)
            if mismatch := python_mismatch(version.manifest, root):
                destination.notes.append(mismatch)
        except InputError as error:
            message = " ".join([*destination.notes, str(error)])
            for place in (root, destination.root):  # Its author never saw these.
                message = message.replace(f"{place}/", "").replace(str(place), "it")
            raise InputError(message) from None
        except PermissionError as error:
            if str(scratch) in str(error.filename):
                raise
            raise InputError(f"Can't read {error.filename}.") from None
        root.rename(self.folder / SOURCE)
        sha256 = digest_folder(self.folder / SOURCE)
        return replace(version, sha256=sha256, requirements=requirements, notes=tuple(destination.notes))

    def _version(self, manifest: Manifest, home: Path | None = None) -> Version:
        sealed = self.limits is not None
        return Version(
            self.folder, "", manifest, source=self.source, sealed=sealed, home=None if self.sandboxed else home
        )

    def _take_project(self, destination: LimitedFolder, scratch: Path) -> tuple[Path, Version]:
        """Return the folder of the copy that holds the bot, and its version so far."""
        place, commit, home, locked = self.source.place, None, None, ""
        path = house_folder(place.removeprefix(HOUSE)) if place.startswith(HOUSE) else Path(place)
        label = path.name
        if self.source.is_git:
            commit = take_git(place, destination, scratch / "git")
            label = re.split(r"[/:]", place.partition("#")[0].rstrip("/").removesuffix("/.git"))[-1]
        elif is_archive(path):
            _take_innermost_archive(path, destination, scratch)
        elif path.is_file():
            return destination.root, self._take_file(path, destination)
        elif not path.is_dir():
            raise InputError("It is neither a file nor a folder." if path.exists() else "It is no longer there.")
        elif league_version_holding(path):
            label, locked = re.sub(r"^\d+-", "", label), _accepted_requirements(path)
            self._take_folder(path / SOURCE, destination)
        elif self.sandboxed or not self.source.path:
            self._take_folder(path, destination)
        else:
            home = find_root(path)
            label = home.name
            self._take_folder(home, destination)
        destination.finish()
        suffixes = "|".join(map(re.escape, (".git", ".zip", ".tgz", *SUFFIXES)))
        root, manifest = self._settle(destination, re.sub(rf"(?i)({suffixes}|\.tar(\.\w+)?)$", "", label))
        return root, replace(self._version(manifest, home), commit=commit, requirements=locked)

    def _take_folder(self, folder: Path, destination: LimitedFolder) -> None:
        has_build = False
        with contextlib.suppress(InputError):  # It is read again once it has been copied.
            has_build = bool(read_project(folder).build)
        # Outputs are passed over here, and not removed afterwards, because they may well be over the limits.
        is_no_source = self._leaving_out(folder, has_build, destination.notes)

        def stays_behind(name: str) -> bool:
            path = folder / name
            cant_be_copied = not os.access(path, os.R_OK) or not (path.is_file() or name.endswith("/"))
            is_log = name.endswith(_LOGS) and not self.limits
            return is_log or (cant_be_copied and not self.sandboxed and not _is_inner_link(path, folder))

        names = list(walk(folder, lambda name: stays_behind(name) or is_no_source(name), with_folders=True))
        destination.leave_out_environments(names)
        for name in names:
            path = folder / name
            if name.endswith("/"):
                destination.add_folder(name)
            else:
                follows_link = not self.sandboxed and not _is_inner_link(path, folder)
                take_entry(path.resolve() if follows_link else path, name, destination)

    def _take_file(self, path: Path, destination: LimitedFolder) -> Version:
        """Copy a script with the files beside it that it uses. A file that needs building is the whole bot."""
        home = None if manifest_by_recipe(path).build else path.parent
        for used in files_used_by(path) if home and not self.sandboxed else [path]:
            take_entry(used.resolve(), str(used.relative_to(path.parent)), destination)
        _repair(destination.root)
        manifest = replace(manifest_by_recipe(destination.root / path.name), name=name_from_file(path.stem))
        _store_manifest(manifest, destination.root)
        # The recipe for a script goes without saying.
        return self._version(manifest if manifest.build else replace(manifest, recipe=""), home)

    def _take_command(self, destination: LimitedFolder) -> Version:
        """Copy the files that a command names, and those that they use."""
        home, run = Path(self.source.place), []

        def name_in_copy(path: Path) -> str:
            return str(path.relative_to(home) if path.is_relative_to(home) else OUTSIDE / path.relative_to("/"))

        for word in self.source.command:
            path = Path(os.path.normpath(home / word))
            if word == sys.executable:
                word = "{python}"
            elif os.path.isfile(path) and not _is_installed(path) and not is_result(path):
                for used in [path] if self.sandboxed else files_used_by(path):
                    take_entry(used.resolve(), name_in_copy(used), destination)
                if os.path.isabs(word) or not path.is_relative_to(home):
                    word = f"./{name_in_copy(path)}"
            run.append(word)
        return self._version(Manifest("bot", tuple(run)), home)

    def _settle(self, destination: LimitedFolder, label: str) -> tuple[Path, Manifest]:
        """Find the bot among the files, and leave nothing there but its sources and its manifest."""
        top = destination.root
        if is_class_download(list_files(top)):
            raise InputError("It holds a whole class's work. Take that with: arena league import DIR SOURCE")
        root = find_root(top)
        if beside := [name for name in list_files(top) if not (top / name).is_relative_to(root)]:
            destination.notes.append(f"Left out, as the bot is in {root.relative_to(top)}/: {_some(beside)}")
        require_links_inside(root)
        _repair(root)
        compose_accents(root)
        manifest = read_project(root, name_from_file(label if root == top else root.name))

        _keep_only(
            root, walk(root, self._leaving_out(root, bool(manifest.build), destination.notes), with_folders=True)
        )
        manifest = read_project(root, manifest.name)  # A recipe must follow from the sources alone.
        if manifest.lacked_run:
            _store_manifest(manifest, root, adding=True)
        elif manifest.recipe:
            script = Path(manifest.run[-1])
            is_loose = not (manifest.build or is_project(root)) and (root / script).is_file()
            named_by_script = is_loose and script.stem.lower() not in _MAIN_STEMS and self.limits
            manifest = replace(manifest, name=name_from_file(script.stem if named_by_script else label))
            _store_manifest(manifest, root)
        return root, manifest

    def _leaving_out(self, folder: Path, has_build: bool, notes: list[str]) -> Filter:
        """Return a filter for what is no part of the bot. A submission's notes name all that it takes out."""
        is_output = build_outputs(folder)

        def is_no_source(name: str) -> bool:
            if is_result(folder / name):
                reason = "it belongs to a tournament's results"
            elif has_build and is_output(name):
                reason = "it looks like a build's output"
            else:
                return False
            if self.limits and len(notes) < _MOST_NOTES:
                notes.append(f"{printable(name)} is left out, because {reason}.")
            return True

        return is_no_source


def _take_innermost_archive(path: Path, destination: LimitedFolder, scratch: Path) -> None:
    """Unpack an archive or, if it holds nothing but another, that one."""
    take_archive(path, destination)
    for _ in range(_MOST_WRAPPINGS):
        names = list_files(destination.root)
        if len(names) != 1 or is_class_download(names):
            return
        inner = destination.root / names[0]
        if is_source(inner) or not is_archive(inner):
            return
        (scratch / "inner").mkdir(exist_ok=True)
        inner = inner.replace(scratch / "inner" / inner.name)
        destination.empty()
        take_archive(inner, destination)
        inner.unlink()


def _accepted_requirements(folder: Path) -> str:
    """Return the locked packages of a league's version, having checked that its files are those that were accepted."""
    if not (record := read_record(folder)):
        return ""
    if record.sha256 != digest_folder(folder / SOURCE):
        raise InputError(altered(folder, record.sha256))
    return record.requirements


def _keep_only(folder: Path, names: Iterable[str]) -> None:
    kept = {folder / name for name in names}
    for parent in [folder, *(path for path in kept if path.is_dir() and not path.is_symlink())]:
        for path in set(parent.iterdir()) - kept:
            remove_folder(path)
            path.unlink(missing_ok=True)


def _is_inner_link(path: Path, folder: Path) -> bool:
    target = os.readlink(path) if path.is_symlink() else "/"
    return not os.path.isabs(target) and Path(os.path.realpath(path)).is_relative_to(folder)


def _is_installed(path: Path) -> bool:
    """Return whether a command's word is an interpreter or another part of the system, which isn't the bot's."""
    on_the_path = str(path) == shutil.which(path.name) or path.resolve().is_relative_to("/usr")
    return on_the_path or os.path.exists(path.parent.parent / "pyvenv.cfg")


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return printable(f"{', '.join(names[:_MOST_NAMED])}{more}.")


def _store_manifest(manifest: Manifest, folder: Path, adding: bool = False) -> None:
    """Make the recipe part of the version, so that a later arena's recipes can't change it.

    `adding` keeps the bot.toml that is there. The commands go first, where no table can take them in.
    """
    given, rest = (read_fields(folder), decode_text((folder / MANIFEST).read_bytes())) if adding else ({}, "")
    commands = {key: words for key, words in (("build", manifest.build), ("run", manifest.run)) if key not in given}
    lines = [f"{key} = {json.dumps(words, ensure_ascii=False)}\n" for key, words in commands.items() if words]
    if adding:
        (folder / MANIFEST).unlink()  # It may be a link to another of the bot's files.
    (folder / MANIFEST).write_text("".join(lines) + rest, errors="replace")


def _require_program_kept(manifest: Manifest, root: Path, destination: LimitedFolder) -> None:
    for word in (manifest.run[0], *manifest.build[:1]):
        path = Path(os.path.normpath(root / word))
        if not path.is_relative_to(root) or os.path.exists(path):
            continue
        for folder in path.parents[: len(path.relative_to(root).parts) - 1]:
            if folder in destination.environments or folder.name in (".venv", "venv"):
                problem = (
                    f"Its command names {word}, but {folder.name} is left out, as a virtual environment works only "
                    'where it was made. Write "{python}" in its place, and list your packages in requirements.txt.'
                )
                if not manifest.build or word == manifest.build[0]:
                    raise InputError(problem)
                if not any("venv" in part or part in ("uv", "poetry") for part in manifest.build):
                    destination.notes.append(f"{problem} Or have the build make it.")


def _repair(folder: Path) -> None:
    """Mend what zip tools, Windows and haste do to a bot's files."""
    if os.path.lexists(folder / MANIFEST) and not os.path.isfile(folder / MANIFEST):
        raise InputError(f"Its {MANIFEST} isn't a file.")
    if manifest := find_manifest(folder):
        manifest.rename(folder / MANIFEST)
    for path in folder.rglob("*"):
        if path.is_file() and not path.is_symlink():
            _repair_program(path)


def _repair_program(path: Path) -> None:
    if starts_with(path, b"#!") or path.suffix == ".sh" or path.name.lower() == "makefile":
        content = path.read_bytes().removeprefix(BOM_UTF8)
        if content.partition(b"\n")[0].endswith(b"\r"):  # Otherwise any CRLF may be part of a binary payload.
            content = content.replace(b"\r\n", b"\n")
        path.write_bytes(content)
    if _is_program(path) or path.suffix == ".sh":
        path.chmod(0o755)


def _is_program(path: Path) -> bool:
    return starts_with(path, b"#!", b"\x7fELF")


def _copy_in_own_process(copier: _Copier, scratch: Path) -> Version:
    name = os.path.basename(copier.source.place.rstrip("/"))
    (scratch / "request").write_bytes(pickle.dumps(copier))
    command = [sys.executable, "-P", "-m", "arena.programs.copying", str(scratch)]
    deadline = time.monotonic() + _SECONDS
    # In a session of its own, git and ssh have no terminal to ask at.
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True
    ) as process:
        try:
            while (streams := _wait_a_moment(process)) is None:
                check_cancelled()
                if time.monotonic() > deadline:
                    raise InputError(f"{name} took more than {_SECONDS} s to fetch and unpack.")
        finally:
            signal_groups([process.pid], signal.SIGKILL)
    if process.returncode == -signal.SIGXCPU:
        raise InputError(f"{name} takes too long to unpack. Pack it again as a plain zip or tar.gz.")
    if process.returncode:
        cause = streams[1].decode(errors="replace").strip().rpartition("\n")[2][:300]
        raise ArenaError(f"Unpacking {name} ended with status {process.returncode}. {cause}".strip())
    result: Version | Exception = pickle.loads(streams[0])
    if isinstance(result, Exception):
        raise result
    return result


def _wait_a_moment(process: "subprocess.Popen[bytes]") -> tuple[bytes, bytes] | None:
    try:
        return process.communicate(timeout=0.1)
    except subprocess.TimeoutExpired:
        return None


def _main(scratch: Path) -> None:
    """Write the version, or the error, pickled."""
    host.die_with_parent()
    copier: _Copier = pickle.loads((scratch / "request").read_bytes())
    megabytes, files = copier.limits or OWN_LIMITS
    set_limit(resource.RLIMIT_CORE, 0)
    set_limit(resource.RLIMIT_AS, (_MEMORY_MB << 20) + files * 4096)
    set_limit(resource.RLIMIT_CPU, 20 + megabytes // 5 + files // 1000)
    result: Version | Exception
    try:
        result = copier.copy(scratch)
    except MemoryError:
        name = Path(copier.source.place).name
        result = InputError(f"{name} takes over {_MEMORY_MB} MiB of memory to unpack. Pack it as a plain zip.")
    except (ArenaError, OSError) as error:
        result = error
    pickle.dump(result, sys.stdout.buffer)


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
