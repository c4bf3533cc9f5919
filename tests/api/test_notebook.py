"""A real Jupyter kernel."""

import os
from pathlib import Path

import psutil
from jupyter_client.manager import start_new_kernel

from tests.support import wait_until

CELL = """
from arena.api import run
bonus = 6
def mine(turn):
    return max(turn.moves, key=lambda move: sum(move) + bonus * (move[0] == move[1]))
run({"<mine>": mine, "heavy": "heavy"}, deals=2)
"""
SLOW_CELL = """
import pathlib, subprocess, time
def slow(turn):
    subprocess.Popen(["sleep", "600"], start_new_session=True)
    pathlib.Path(%r).touch()
    time.sleep(600)
run([slow, mine], move_time="none")
"""


def test_a_cell_plays_and_shows_a_table_and_an_interrupt_leaves_no_process(tmp_path):
    os.mkdir("tmp")
    manager, client = start_new_kernel(env=os.environ | {"TMPDIR": f"{tmp_path}/tmp"})
    try:
        outputs = []
        assert client.execute_interactive(CELL, output_hook=outputs.append, timeout=120)["content"]["status"] == "ok"
        (shown,) = [output["content"] for output in outputs if output["msg_type"] in ("execute_result", "stream")]
        assert "<table>" in shown["data"]["text/html"]
        assert "&lt;mine&gt;" in shown["data"]["text/html"]
        kept = os.listdir("tmp")
        client.execute(SLOW_CELL % str(tmp_path / "thinking"))
        wait_until(Path("thinking").exists)
        family = psutil.Process(manager.provisioner.pid).children(recursive=True)
        manager.interrupt_kernel()
        assert client.get_shell_msg(timeout=60)["content"]["ename"] == "KeyboardInterrupt"
        assert len(family) >= 4
        assert not any(member.is_running() for member in family)
        assert os.listdir("tmp") == kept
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
