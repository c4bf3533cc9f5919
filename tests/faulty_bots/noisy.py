"""Writes 10 MB to its log, and debug text to its output."""

import sys

from wire import answer, put, send, serve


def shout(turn):
    if turn["id"] < 11:
        sys.stderr.write(f"first of {turn['id']}\n" + "x" * 1_000_000 + f"\nlast of {turn['id']}\n")
        sys.stderr.flush()
    put(b"thinking...\n")
    send(answer(turn))


serve(shout)
