"""Dies on its first turn, in the way that it is told."""

import os
import signal
import sys
import time

from wire import fork, serve


def die(turn):
    print("last words", file=sys.stderr, flush=True)
    match sys.argv[1]:
        case "exit":
            sys.exit(3)
        case "segfault":
            os.kill(os.getpid(), signal.SIGSEGV)
        case "close":
            os.close(1)
            time.sleep(600)
        case "orphan":
            if os.fork():
                os._exit(4)
            time.sleep(600)  # Holding the pipes open.
        case "group":
            fork(lambda: time.sleep(600))
            os.killpg(0, signal.SIGKILL)


serve(die)
