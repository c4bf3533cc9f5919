"""Holds 70 MB, which four children share. That is no faulty_bot."""

import time

from wire import fork, serve

held = b"x" * 70 * 2**20
for _ in range(4):
    fork(lambda: time.sleep(600))
serve()
