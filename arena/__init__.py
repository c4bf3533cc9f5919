"""Tournaments for dominoes bots.

docs/python.md lists the public names. Every module that it doesn't name is internal and may change.
"""
