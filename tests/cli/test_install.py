"""The package as it is installed, away from the checkout."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.support import ROOT


def test_the_wheel_holds_the_house_bots_and_plays_in_an_empty_folder(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall("site")
    Path("empty").mkdir()

    def python(*words):
        env = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        return subprocess.check_output([sys.executable, *words], cwd="empty", env=env, text=True)

    where = python("-c", "from arena.programs.house import BOTS_FOLDER; print(BOTS_FOLDER)")
    assert where.strip() == str(tmp_path / "site" / "arena" / "bots")
    assert "heavy" in python("-m", "arena", "run", "--deals", "1")


def test_help_imports_nothing_heavy_and_windows_is_told_to_use_wsl():
    code = """
import sys
from arena.cli import main
assert not {"trio", "numpy", "rich", "jinja2", "sqlite3", "fcntl", "resource", "termios"} & set(sys.modules)
sys.platform = "win32"
main()
"""
    done = subprocess.run([sys.executable, "-c", code, "run"], capture_output=True, text=True)
    assert done.returncode == 1
    assert "WSL" in done.stderr
