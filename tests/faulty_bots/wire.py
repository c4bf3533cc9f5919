"""A bare bot loop for the misbehaving bots to build on. It shares no code with the arena."""

import base64
import os
import sys
import time

import msgpack

READY = {"type": "ready", "protocol": 1}


def encoded(message):
    return base64.b64encode(msgpack.packb(message)) + b"\n"


def put(data):
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def send(message):
    put(encoded(message))


def answer(turn, **changes):
    return {"type": "play", "id": turn["id"], "tile": turn["moves"][0], **changes}


def serve(on_turn=lambda turn: send(answer(turn)), on_hello=lambda: send(READY), on_other=lambda message: None):
    for line in sys.stdin.buffer:
        message = msgpack.unpackb(base64.b64decode(line))
        if message["type"] == "hello":
            on_hello()
        elif message["type"] == "turn":
            on_turn(message)
        else:
            on_other(message)


def before_each_move(action):
    serve(lambda turn: (action(), send(answer(turn))))


def burn(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        pass


def fork(action):
    """Run it in a child that holds none of the bot's pipes but its log."""
    if (pid := os.fork()) == 0:
        os.closerange(0, 2)  # In a grandchild they are closed already.
        action()
        os._exit(0)
    return pid
