"""Answers at once, while descendants that have left its session burn CPU."""

import os

from wire import burn, fork, serve


def escape():
    os.setsid()
    fork(lambda: burn(600))


for _ in range(4):
    fork(escape)
serve()
