"""This package runs bots as processes: it builds them, confines them, times them and referees their matches.

The caller's process holds a `Pool`, which lends out workers for one `Job` at a time, and no bot runs there. A worker is
pinned to one core with its bots beside it, because waking a process on another core costs more than a whole turn.

Inside a worker, the layers go from the match down to the process. The `Referee` asks a `Player` for each move. The
player speaks the protocol over a `Connection`, which holds the clock. The `Supervisor` launches each bot, holds it to
its limits, and sees that none is left behind.

A run begins in preparing.py, which has each bot copied, built and launched once.
"""
