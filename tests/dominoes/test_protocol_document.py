"""protocol.md and the README say what really happens."""

import json
import re
from pathlib import Path

from tests.support import ROOT, decode, faulty_bot, play, write

PROTOCOL = (ROOT / "protocol.md").read_text()


def test_the_transcript_is_what_a_bot_is_really_sent():
    flags = re.search(r"arena run BOT (.*)`", PROTOCOL)[1].split()
    play(faulty_bot("spy", "tapes"), *flags)
    wire, decoded = (block.splitlines() for block in re.findall(r"```transcript\n(.*?)```", PROTOCOL, re.S))
    assert wire in [path.read_text().splitlines() for path in Path("tapes").glob("*.wire")]
    assert [(line[0], decode(line[2:])) for line in wire] == [(line[0], json.loads(line[2:])) for line in decoded]


def test_the_python_bots_in_the_documents_play():
    sources = [
        re.search(r"```python\n(.*?)```", text, re.S)[1] for text in (PROTOCOL, (ROOT / "README.md").read_text())
    ]
    assert len(sources[1].splitlines()) < 10
    matches = play(write("bare.py", sources[0]), write("readme.py", sources[1]), "--deals", 2)
    assert len(matches) == 4
    assert not any(match["faults"] for match in matches)
