"""docs/tutorial.md, followed to the letter."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.support import ROOT, exported, needs


@needs("cargo")
def test_the_tutorial_works_and_shows_what_really_happens():
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    strategy, said = Path("mine/strategy.py"), ""
    blocks = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs" / "tutorial.md").read_text(), re.S)
    assert {kind for kind, _ in blocks} == {"sh", "python", "text"}
    for kind, block in blocks:
        if kind == "sh":
            done = subprocess.run(["sh", "-ec", block], env=env, input="", capture_output=True, text=True, timeout=900)
            assert done.returncode == 0, done.stdout + done.stderr
            said = done.stdout
        elif kind == "python":
            strategy.write_text(re.sub(r"def worth.*?\n(?=\n\n)", block, strategy.read_text(), flags=re.S))
        else:
            assert block in said
    lost = exported("proof")[0]
    assert (lost["bots"][0], lost["ranks"][0]) == ("mine", 2)
    assert 'REPLIES = "-' in Path("mine/bot.toml").read_text()
