"""Visitors' games against the bots. They are kept in memory, and never rated."""
