import gc
import os

import pytest
from hypothesis import HealthCheck, settings

gc.set_threshold(50_000)  # At the usual 700, collecting takes a fifth of the time of the tests that compute.
pytest.register_assert_rewrite("tests.support")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


QUICK = ("dominoes/", "test_settings", "results/test_rounds", "competitions/test_dispatch")
QUICK += (
    "play/test_clock",
    "results/test_store",
    "web/site/test_replacing",
    "test_sdk",
    "api/test_api",
    "league/test_states",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.removeprefix("tests/").startswith(QUICK):
            item.add_marker("quick")


def pytest_collection_finish():
    gc.freeze()  # All that has been imported stays, so looking through it for garbage is wasted time.


@pytest.fixture(scope="session", autouse=True)
def shared_cache(tmp_path_factory, worker_id):
    """Every worker of this run has the same cache, and the user's own is left alone."""
    top = tmp_path_factory.getbasetemp()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str((top if worker_id == "master" else top.parent) / "cache"))
        yield


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    from tests.support import until_the_test_ends

    monkeypatch.chdir(tmp_path)
    with until_the_test_ends:
        yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _no_skips_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _no_skips_in_ci((yield))


def _no_skips_in_ci(report):
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"Nothing may be skipped in CI: {report.longrepr}"
    return report
