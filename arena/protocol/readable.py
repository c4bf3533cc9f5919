"""Lines of the protocol, made readable."""

import json

from arena.protocol.answers import shown
from arena.protocol.messages import decode_own_line
from arena.protocol.reader import Message


def line_as_json(line: bytes) -> str:
    """For a line of the arena's own."""
    return json.dumps(decode_own_line(line), default=repr)


def answer_as_text(answer: Message) -> str:
    return "{" + ", ".join(f"{shown(key)}: {shown(value, width=200)}" for key, value in answer.items()) + "}"
