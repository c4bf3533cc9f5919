"""Running the command line in a forked process that has its imports done, which saves most of a second each time."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

_SLOW_TO_IMPORT = ["arena.cli", "arena.cli.running", "arena.kinds", "arena.web.site.publish", "scipy.optimize"]
_SLOW_TO_IMPORT += ["arena.web.server.serve"]
_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload([__name__, *_SLOW_TO_IMPORT])
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # The command sets this too, but here numpy is imported first.


class Forked(_forks.Process):
    """It has as much of Popen as the tests use. `streams` are the paths of its input, output and errors."""

    def __init__(self, words, streams, cwd="."):
        super().__init__(target=_be_the_command, args=(words, Path(cwd).resolve(), dict(os.environ), streams))
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.kill()
        self.join()

    def poll(self):
        return self.exitcode

    def wait(self, timeout):
        self.join(timeout)
        if self.exitcode is None:
            raise subprocess.TimeoutExpired("arena", timeout)
        return self.exitcode


def run_forked(words, timeout, cwd=".", input=""):
    with tempfile.TemporaryDirectory() as scratch:
        streams = [Path(scratch, name) for name in ("in", "out", "err")]
        for stream, text in zip(streams, (input, "", ""), strict=True):
            stream.write_text(text)
        with Forked(words, streams, cwd) as process:
            status = process.wait(timeout)
        return subprocess.CompletedProcess(words, status, streams[1].read_text(), streams[2].read_text())


def _be_the_command(words, cwd, environment, streams):
    from arena.cli import main
    from arena.play import pool

    pool.default_jobs = lambda: 1  # Other tests have the other cores, and a second worker takes long to start.
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    for number, stream in enumerate(streams):
        os.dup2(os.open(stream, os.O_RDWR | os.O_APPEND), number)
    sys.stdin, sys.argv = os.fdopen(0), ["arena", *words]
    tempfile.tempdir = None
    main()
