"""Thinks for a fixed wall time, and notes the share of it that it had a core."""

import sys
import time

from wire import answer, send, serve


def think(turn):
    wall, cpu = time.monotonic(), time.process_time()
    while time.monotonic() - wall < float(sys.argv[1]):
        pass
    send(answer(turn, note=str((time.process_time() - cpu) / (time.monotonic() - wall))))


serve(think)
