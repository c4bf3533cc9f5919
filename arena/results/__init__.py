"""This package stores what has been played, and reads it back, rates it and checks it.

A `Store` is one folder's results.db. It holds rounds, which say what was to be played, and matches. `Store.snapshot`
gives all of that at one moment, with each match's outcome in arrays. The standings come from a snapshot's totals by way
of ratings.py, and formatting.py writes them. readers.py reads the same results from a site, an export or a server, and
verify.py checks any of them. A league has a store for its ladder and one for each competition, which numbered.py
describes and league_results.py reads together.

The modules for rounds, brackets, outcomes, totals, ratings and standings do no I/O.
"""
