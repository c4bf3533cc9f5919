from arena.programs.bot import Bot
from arena.runtime.environment import bot_environment

DASK = {"PYTHONHASHSEED": "6640", "OMP_NUM_THREADS": "8", "PYTHONPATH": "/theirs"}


def test_the_hash_seed_is_the_same_wherever_a_bot_plays_unless_it_sets_its_own():
    assert bot_environment(Bot("a", "/", ()), DASK, "/tmp", "", False)["PYTHONHASHSEED"] == "0"
    own = Bot("a", "/", (), env={"PYTHONHASHSEED": "5"})
    assert bot_environment(own, DASK, "/tmp", "", False)["PYTHONHASHSEED"] == "5"


def test_a_bot_in_play_gets_one_thread_and_its_packages_first():
    env = bot_environment(Bot("a", "/", (), packages="/real"), DASK, "/tmp", "/seen", False)
    assert (env["OMP_NUM_THREADS"], env["PYTHONPATH"]) == ("1", "/seen:/theirs")


def test_uv_builds_from_pips_mirror():
    env = bot_environment(Bot("a", "/", ()), {"PIP_INDEX_URL": "https://mirror.example"}, "/tmp", "", True)
    assert env["UV_DEFAULT_INDEX"] == "https://mirror.example"
