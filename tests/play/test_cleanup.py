import subprocess
from pathlib import Path

from arena.files import remove_folder
from tests.support import write


def test_a_deep_and_locked_folder_is_removed_and_what_it_links_to_is_left_alone():
    outside = write("outside/file", "kept")
    outside.chmod(0o400)
    subprocess.run(["mkdir", "-p", "d/" * 1200], check=True)
    Path("d/d/link").symlink_to(outside.parent.resolve())
    Path("d/d").chmod(0)
    remove_folder(Path("d"))
    assert not Path("d").exists()
    assert outside.stat().st_mode & 0o777 == 0o400
