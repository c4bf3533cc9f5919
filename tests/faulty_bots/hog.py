"""Takes too much on its first turn."""

import sys
import threading
import time

from wire import before_each_move, fork

MB = 2**20


def hold(size):
    held = b"x" * size
    time.sleep(600)
    return held


def grab():
    match sys.argv[1]:
        case "memory":
            hold(400 * MB)
        case "briefly":
            len(b"x" * 160 * MB)
            return
        case "impossible":
            hold(2**60)
        case "children":
            for _ in range(4):
                fork(lambda: hold(60 * MB))
        case "threads":
            for _ in range(300):
                threading.Thread(target=time.sleep, args=[600], daemon=True).start()
        case "processes":
            for _ in range(300):
                fork(lambda: time.sleep(600))
    time.sleep(600)


before_each_move(grab)
