from pathlib import Path

from arena.results.logs import MAX_LOG, LogFolder


def test_a_log_keeps_its_start_and_its_end_and_its_name_is_harmless():
    logs = LogFolder(Path(), ["../Bot", "bot"])
    logs.add(1, b"other")
    for number in range(100):
        logs.add(0, b"<%d>" % number + b"x" * 50_000)
        logs.flush()
    text = Path("logs/bot.log").read_bytes()
    assert len(text) <= MAX_LOG
    assert text.startswith(b"<0>")
    assert b"<99>" in text
    assert b"<50>" not in text
    assert Path("logs/bot-2.log").read_bytes() == b"other"
