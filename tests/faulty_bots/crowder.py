"""Spreads a move's CPU time over children that queue behind each other, and then sleeps."""

import os
import signal
import sys
import time

from wire import before_each_move, burn, fork

cpu, sleep = map(float, sys.argv[1:3])
if "unreaped" in sys.argv:
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)


def crowd():
    for _ in range(8):
        fork(lambda: burn(cpu / 8))
    try:
        while True:
            os.wait()
    except ChildProcessError:
        time.sleep(sleep)


before_each_move(crowd)
