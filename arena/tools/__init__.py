"""Tools that show an author what a bot does: the checklist, the debugger, a coach's review, and a game against a
person.

Each is a `Job`, or a few, that runs in a worker, together with the code that reads its result. None stores matches.
"""
