"""Searching for the best values of a bot's variables."""
