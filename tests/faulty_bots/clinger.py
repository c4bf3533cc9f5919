"""Ignores polite requests, leaves a daemon, and spends so long on each move. Its last argument is its folder."""

import os
import signal
import sys
import time
from pathlib import Path

from wire import before_each_move, fork


def daemonise():
    os.setsid()
    fork(lambda: time.sleep(600))


def think():
    Path(sys.argv[-1], "thinking").touch()
    time.sleep(float(sys.argv[1]))


for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
    signal.signal(number, signal.SIG_IGN)
os.waitpid(fork(daemonise), 0)  # So the daemon is there before the first move.
before_each_move(think)
time.sleep(600)
