"""The pages of a site, which are the same whether they are published as files or served live.

`PublicResults` is a store as the public may see it at one moment. A `Site` renders any address from that, through the
templates, with charts.py, profiles.py, knockout.py and replays.py working out what those show. publish.py writes them
all.
"""
