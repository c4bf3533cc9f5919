"""A Python bot's packages: what it asks for, and installing them for it alone."""

from arena.programs.packages.install import install_packages, installed_folder
from arena.programs.packages.requirements import requirements_of

__all__ = ["install_packages", "installed_folder", "requirements_of"]
