"""The arena's own source, which a site carries so that a reader needs nothing else to verify it."""

import gzip
import io
import json
import tarfile
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

import arena

SOURCE_ARCHIVE = "domino-arena.tar.gz"
_SUFFIXES = (".py", ".sql", ".html", ".svg", ".css", ".js", ".typed")


@cache
def source_archive() -> bytes:
    """pip can install it. It leaves out the house bots and the starters, which checking doesn't use."""
    package, installed = Path(arena.__file__).parent, distribution("domino-arena")
    needs = [need for need in installed.requires or [] if "extra ==" not in need]
    project = f"""\
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "domino-arena"
version = "{installed.version}"
requires-python = "{installed.metadata["Requires-Python"]}"
dependencies = {json.dumps(needs)}
scripts = {{ arena = "arena.cli:main" }}

[tool.hatch.build.targets.wheel]
packages = ["arena"]
"""
    files = {"pyproject.toml": project.encode()} | {
        f"arena/{path.relative_to(package).as_posix()}": path.read_bytes()
        for path in sorted(package.rglob("*"))
        if path.suffix in _SUFFIXES and not path.is_relative_to(package / "bots")
    }
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(f"domino-arena/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return gzip.compress(packed.getvalue(), 6, mtime=0)
