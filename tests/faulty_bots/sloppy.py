"""Does everything that the arena forgives, and exits after each match."""

import base64
import struct
import sys

import msgpack
from wire import encoded, put, serve


def loosely(packed):
    put(b"\r\n" + encoded({"type": "chat"}) + b"\xef\xbb\xbf" + base64.b64encode(packed).rstrip(b"=") + b"\r\n")


def play(turn):
    start = msgpack.packb({b"type": b"play", "tile": list(map(float, turn["moves"][0])), "x": [1] * 2000, "id": None})
    loosely(start[:-1] + b"\xd3" + struct.pack(">q", turn["id"]))


serve(
    play,
    lambda: loosely(msgpack.packb({b"type": b"ready", b"protocol": 1.0})),
    lambda message: message["type"] == "match_end" and sys.exit(),
)
