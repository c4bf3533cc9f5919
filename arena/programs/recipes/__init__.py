"""How a bot with no bot.toml is built and run. The recipes themselves are in table.py."""

from arena.programs.recipes.choice import Recipe, is_project, is_source, recipe_for
from arena.programs.recipes.table import SUFFIXES

__all__ = ["SUFFIXES", "Recipe", "is_project", "is_source", "recipe_for"]
