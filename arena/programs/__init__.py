"""This package handles a bot as files, from where the user keeps them to the copy that plays.

There is one way through, for runs and leagues alike. sources.py reads what the user typed as a `Source`. copying.py
copies it, mends it, finds its `Manifest` in bot.toml or in recipes.py, and hashes it, which makes a `Version`.
versions.py says how a version's folder is laid out, and whether its build is still good. A league keeps that folder for
good, and a run keeps it in the user's cache, through cache.py. A `Bot` is a version with a name and variables.

Nothing here starts a bot or a compiler. play/build.py runs the build, in a worker.
"""
