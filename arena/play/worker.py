"""`python -m arena.play.worker CORE SCRATCH IDLE_BYTES` runs a worker. The command line forks, and calls `main`.

A worker is two processes. The child does the jobs. The parent only waits, and inherits the bots if the child is
killed. So whichever of them dies, the other leaves nothing running, and the caller's process needn't take part.
"""

import gc
import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from arena.files import clear_abandoned, remove_folder
from arena.system import host
from arena.system.cleanup import kill_orphans

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def main(core: int, scratch: Path, idle_bytes: int) -> NoReturn:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # An ignored one is inherited, and loses exit statuses.
    signal.pthread_sigmask(signal.SIG_SETMASK, STOP_SIGNALS)
    host.adopt_orphans()
    if child := os.fork():
        status = _wait_for(child)
    else:
        host.die_with_parent(signal.SIGTERM)
        gc.set_threshold(50_000)  # At the usual 700, collecting takes a tenth of the time to import.
        from arena.play.job_loop import do_jobs

        do_jobs(core, scratch, idle_bytes, STOP_SIGNALS)
        status = 0
    kill_orphans()
    remove_folder(scratch)
    clear_abandoned(scratch.parent)  # If the caller was killed, nobody else would remove its scratch folders.
    os._exit(status)  # Only now does the caller see the output end.


def _wait_for(child: int) -> int:
    os.close(0)
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *details: os.kill(child, signal.SIGKILL))
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    main(int(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))
