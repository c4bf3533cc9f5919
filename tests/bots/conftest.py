import shutil
import subprocess

import pytest

from tests.programs.inputs import find_bot
from tests.support import ROOT, arena


@pytest.fixture(scope="session")
def rust_programs(tmp_path_factory):
    """The solver, as the arena builds it on first use, and the starter, which borrows its compiled crates."""
    folder = tmp_path_factory.mktemp("rust")
    arena("run", "solver", "heavy", "--dry-run", cwd=folder)
    target = shutil.copytree(find_bot("house:solver").version.built, folder / "solver", symlinks=True) / "target"
    starter = shutil.copytree(ROOT / "bots/kits/rust", folder / "starter", ignore=shutil.ignore_patterns("target"))
    subprocess.run(["cargo", "build", "--release", "--target-dir", target], cwd=starter, check=True)
    return {"starter": target / "release/bot", "solver": target / "release/solver"}
