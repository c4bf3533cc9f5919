"""A competition joins some bots, a pairing, a pool and a store, and plays.

Every kind of competition has the life cycle of competition.py: plan, play, stop, resume and report. A kind is a
subclass of `Competition`, in a file with its own stored settings and its report: tournament.py, comparison.py and
tuning.py here, and the ladder in league/. Its plan holds a `Field` of bots that are ready, and a `Pairing`, which
chooses each round from the results so far. The `Runner` cuts a round into batches of matches for the workers, and the
`Recorder` saves them.
"""
