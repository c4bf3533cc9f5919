"""This package makes the pages of a site, which are the same whether they are published as files or served live.

`PublicResults` is a store as the public may see it at one moment. A `Site` renders any address from that, through the
templates, and a `WholeSite` puts a league's ladder and its competitions together.
summary.py, charts.py, profiles.py, knockout.py and replays.py work out what the templates show. downloads.py
makes the archives, and publish.py writes everything to a folder.
"""
