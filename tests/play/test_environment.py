from pathlib import Path

import pytest

from arena.play.commands import Command
from tests.support import needs, play, write

DASK = {"PYTHONHASHSEED": "6640", "OMP_NUM_THREADS": "8", "PYTHONPATH": "/theirs"}


def test_the_hash_seed_is_the_same_wherever_a_bot_plays_unless_it_sets_its_own():
    assert Command((), Path()).environment(DASK, "/tmp")["PYTHONHASHSEED"] == "0"
    assert Command((), Path(), {"PYTHONHASHSEED": "5"}).environment(DASK, "/tmp")["PYTHONHASHSEED"] == "5"


def test_a_bot_in_play_gets_one_thread_and_its_packages_first():
    env = Command((), Path(), packages=Path("/real")).environment(DASK, "/tmp", Path("/seen"))
    assert (env["OMP_NUM_THREADS"], env["PYTHONPATH"]) == ("1", "/seen:/theirs")


def test_uv_builds_from_pips_mirror():
    env = Command((), Path(), building=True).environment({"PIP_INDEX_URL": "https://mirror.example"}, "/tmp")
    assert env["UV_DEFAULT_INDEX"] == "https://mirror.example"


@pytest.mark.parametrize("flags", [(), pytest.param(["--sandbox"], marks=needs("bwrap"))])
@pytest.mark.parametrize("kib", [2048, 262_144])
def test_a_bots_stack_is_the_same_whatever_started_the_arena(kib, flags):
    source = (
        "from resource import *\nfrom arena.sdk import run\nrun(lambda t: (t.moves[0], str(getrlimit(RLIMIT_STACK))))"
    )
    shell = ("sh", "-c", f'ulimit -S -s {kib} && exec "$@"', "sh")
    (match, _) = play(write("mine.py", source), "heavy", "--deals", 1, "--jobs", 1, *flags, prefix=shell)
    notes = {event.get("note") for hand in match["hands"] for event in hand["events"]}
    assert notes == {None, str((8 << 20, 8 << 20))}
