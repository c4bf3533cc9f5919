"""Plays the first move, and keeps all that it is told and can see in the folder that it is given."""

import base64
import os
import sys
from pathlib import Path

import msgpack
from wire import READY, answer, encoded, put

folder = Path(sys.argv[1])
folder.mkdir(exist_ok=True)
(folder / f"{os.getpid()}.env").write_text(repr((sys.argv, dict(os.environ))))
with open(folder / f"{os.getpid()}.wire", "wb", buffering=0) as tape:
    for line in sys.stdin.buffer:
        tape.write(b"> " + line)
        message = msgpack.unpackb(base64.b64decode(line))
        if message["type"] in ("hello", "turn"):
            reply = encoded(READY if message["type"] == "hello" else answer(message))
            tape.write(b"< " + reply)
            put(reply)
