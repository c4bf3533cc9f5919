"""Answers at once, while descendants that have left its session burn CPU."""

import os

from wire import burn, fork, serve


def escape():
    os.setsid()
    fork(smoulder)


def smoulder():
    os.write(2, b"burning\n")
    burn(600)


for _ in range(4):
    fork(escape)
serve()
