"""Putting a bot's stored turns to a coach."""
