"""Breaks the protocol on its first turn."""

import base64
import sys

from wire import answer, encoded, put, send, serve


def babble(turn):
    match sys.argv[1]:
        case "id":
            send(answer(turn, id=turn["id"] + 1))
        case "twice":
            put(encoded(answer(turn)) * 2)
        case "long":
            while True:
                put(b"x" * 4096)
        case "flood":
            while True:
                put(b"debug\n" * 4096)
        case "nested":
            while True:
                put(base64.b64encode(b"\xdc\xb0\x00" * 16_000) + b"\n")


serve(babble)
