"""These tools show an author what a bot does.

check.py is the checklist, review.py is a coach's review, and agreement.py compares the choices that bots make in the
positions of positions.py. person_match.py is a match against someone at a terminal, and paused_match.py is one that
waits for a visitor. Each is a `Job` that runs in a worker, with the code that reads its result. debug.py has a worker
build the bot, and then runs it from the caller's own process, so that it has the terminal. No tool stores matches.
"""
