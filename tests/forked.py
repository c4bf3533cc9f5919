"""Running the command line in a forked process that has its imports done, which saves most of a second each time."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

_SLOW_TO_IMPORT = ["arena.cli", "arena.cli.running", "arena.kinds", "arena.web.site.publish", "scipy.optimize"]
_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload([__name__, *_SLOW_TO_IMPORT])
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # The command sets this too, but here numpy is imported first.


def run_forked(words, timeout, cwd=".", input=""):
    with tempfile.TemporaryDirectory() as scratch:
        streams = [Path(scratch, name) for name in ("in", "out", "err")]
        for stream, text in zip(streams, (input, "", ""), strict=True):
            stream.write_text(text)
        process = _forks.Process(target=_be_the_command, args=(words, Path(cwd).resolve(), dict(os.environ), streams))
        process.start()
        try:
            process.join(timeout)
            if process.exitcode is None:
                raise subprocess.TimeoutExpired(words, timeout)
        finally:
            process.kill()
            process.join()
        return subprocess.CompletedProcess(words, process.exitcode, streams[1].read_text(), streams[2].read_text())


def _be_the_command(words, cwd, environment, streams):
    from arena.cli import main
    from arena.play import pool

    pool.default_jobs = lambda: 1  # Other tests have the other cores, and a second worker takes long to start.
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    for number, stream in enumerate(streams):
        os.dup2(os.open(stream, os.O_RDWR), number)
    sys.stdin, sys.argv = os.fdopen(0), ["arena", *words]
    tempfile.tempdir = None
    main()
