"""What each starter costs in CPU time, to start and for a turn: python -m tests.benchmark.starters"""

import os
import statistics
import subprocess
import tempfile
from pathlib import Path

from arena.programs.house import languages
from arena.programs.manifest import expand, read_manifest
from arena.system import host
from tests.starters.conversation import conversation, turns_of
from tests.support import arena, encode

TURNS = 20_000


def cpu_seconds(bot, lines, runs):
    """The median, from launch to exit."""

    def once():
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
        with subprocess.Popen(expand(bot.run), cwd=bot.folder, **pipes) as process:
            process.stdin.write(lines)
            process.stdin.close()
            _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        return usage.ru_utime + usage.ru_stime

    return statistics.median(once() for _ in range(runs))


def main():
    host.pin(host.usable_cores()[-1:])
    hello, *match = conversation()
    matches = TURNS // len(turns_of(match))
    with tempfile.TemporaryDirectory() as parent:
        for language in languages():
            folder = Path(parent, language)
            arena("new", language, folder)
            arena("run", folder, "heavy", "--dry-run")
            bot = read_manifest(folder)
            start = cpu_seconds(bot, encode(hello), runs=9)
            total = cpu_seconds(bot, encode(hello) + b"".join(map(encode, match)) * matches, runs=3)
            turn = (total - start) / (matches * len(turns_of(match)))
            print(f"{language:10} {start * 1e3:4.0f} ms to start {turn * 1e6:4.0f} µs a turn", flush=True)


if __name__ == "__main__":
    main()
