import os
from pathlib import Path

import pytest

from arena.errors import InputError
from arena.files import locked
from arena.web.site.publish import FILE_LIST, replace_site
from tests.support import write

OLD = {"index.html": [b"old"], "replays/1.html": [b"one"]}
NEW = {"index.html": [b"new"], "replays/2.html": [b"two"]}
THEIRS = {"CNAME": "example.org", ".git/HEAD": "main", "replays/notes.txt": "mine"}


@pytest.fixture
def site(tmp_path):
    replace_site(tmp_path / "site", OLD)
    for name, text in THEIRS.items():
        write(tmp_path / "site" / name, text)
    return tmp_path / "site"


def contents(site):
    files = (path for path in site.rglob("*") if path.is_file() and path.name != FILE_LIST)
    return {str(path.relative_to(site)): path.read_text() for path in files}


def test_only_its_own_files_are_replaced(site):
    (site / "link").symlink_to("nowhere")
    site.chmod(0o750)
    write(site / FILE_LIST, (site / FILE_LIST).read_text() + "../outside\n")
    outside = write("outside", "kept")
    replace_site(site, NEW)
    assert contents(site) == {**THEIRS, "index.html": "new", "replays/2.html": "two"}
    assert os.readlink(site / "link") == "nowhere"
    assert site.stat().st_mode & 0o777 == 0o750
    assert set(site.parent.iterdir()) == {site, outside.resolve()}


def test_a_failure_leaves_the_old_site_whole(site):
    def failing():
        yield b"half"
        raise OSError(28, "No space left on device")

    before = contents(site)
    with pytest.raises(OSError, match="No space"):
        replace_site(site, {**NEW, "matches.gz": failing()})
    assert contents(site) == before
    assert list(site.parent.iterdir()) == [site]


@pytest.mark.parametrize("name", ["CNAME", "CNAME/index.html", "replays/notes.txt", ".git"])
def test_a_file_that_it_did_not_write_is_never_overwritten(site, name):
    before = contents(site)
    with pytest.raises(InputError, match="is in the way"):
        replace_site(site, {**NEW, name: [b"ours"]})
    assert contents(site) == before


def test_a_reader_never_gets_half_of_a_page(site):
    with (site / "index.html").open() as being_read:
        replace_site(site, NEW)
        assert being_read.read() == "old"


def test_a_shell_that_stands_in_the_site_keeps_its_footing(site, monkeypatch):
    monkeypatch.chdir(site)
    replace_site(Path(), NEW)
    assert contents(Path()) == {**THEIRS, "index.html": "new", "replays/2.html": "two"}


def test_one_publisher_at_a_time(site):
    with locked(site), pytest.raises(InputError, match="Another arena is publishing"):
        replace_site(site, NEW)
