"""Makes one of the mistakes that first bots make."""

import base64
import json
import sys

import msgpack
from wire import READY, answer, encoded, put, serve

mistake = sys.argv[1]
output = open(1, "wb", closefd=False)  # noqa: SIM115


def send(message):
    packed = msgpack.packb(message)
    if mistake == "unflushed":
        output.write(encoded(message))
        return
    wrong = {
        "json": json.dumps(message).encode() + b"\n",
        "raw": packed,
        "wrapped": base64.encodebytes(packed),
        "bytes": ",".join(map(str, packed)).encode() + b"\n",
        "zeros": base64.b64encode(packed.ljust(256, b"\0")) + b"\n",
        "stuck": b"thinking" + encoded(message),
        "newline": encoded(message).strip(),
    }
    put(wrong.get(mistake, encoded(message)))


def play(turn):
    tile = turn["moves"][-1]
    if mistake == "strings":
        tile = list(map(str, tile))
    if mistake == "reversed":
        tile = sorted(tile, reverse=True)
    send(answer(turn, tile=tile, note="a note that makes the answer longer than one line of base64"))


serve(play, lambda: send(READY))
output.flush()
