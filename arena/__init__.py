"""Tournaments for dominoes bots.

`arena.sdk` and `arena.dominoes` are public. Every other module is internal and may change.
"""
