from pathlib import Path

from arena.play.commands import Command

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
