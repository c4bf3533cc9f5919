"""Tournaments from a script or a notebook. docs/python.md describes these names, and the modules here are internal."""

from arena.api.play import compare, compare_async, run, run_async
from arena.api.results import Comparison, Results, load
from arena.errors import ArenaError

__all__ = ["ArenaError", "Comparison", "Results", "compare", "compare_async", "load", "run", "run_async"]
