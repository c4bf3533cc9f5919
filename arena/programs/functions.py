"""A Python function becomes an ordinary bot, whose folder holds the function pickled."""

import os
import pickle
import site
import sys
import sysconfig
import threading
from collections.abc import Callable
from itertools import count
from pathlib import Path
from types import ModuleType

from arena.errors import InputError

_SCRIPT = """import pickle
import sys

from arena.sdk import run

with open("function.pickle", "rb") as file:
    sys.path += pickle.load(file)
    run(pickle.load(file))
"""
_one_at_a_time = threading.Lock()  # cloudpickle's registry is the whole process's.


def write_function_bot(function: Callable[..., object], name: str, parent: Path) -> Path:
    """Write the bot in a new folder in `parent`, and return that folder."""
    try:
        pickled = _pickle_with_own_modules(function)
    except (pickle.PicklingError, TypeError, AttributeError, RuntimeError) as error:
        raise InputError(
            f"{name} can't be sent to a process of its own: {error}. Open files and sessions inside the function."
        ) from None
    folder = next(path for number in count() if not (path := parent / str(number)).exists())
    folder.mkdir(parents=True)
    (folder / "function.pickle").write_bytes(pickle.dumps(list(map(os.path.abspath, sys.path))) + pickled)
    (folder / "bot.py").write_text(_SCRIPT)
    (folder / "bot.toml").write_text('run = ["{python}", "bot.py"]\n')
    return folder


def _pickle_with_own_modules(function: Callable[..., object]) -> bytes:
    """Pickle what the function uses from the caller's own modules as it stands, and not as their files have it."""
    import cloudpickle

    installed = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())
    with _one_at_a_time:
        registered = cloudpickle.list_registry_pickle_by_value()
        own = [module for name, module in sys.modules.copy().items() if _is_own(name, module, installed)]
        own = [module for module in own if module.__name__ not in registered]
        try:
            for module in own:
                cloudpickle.register_pickle_by_value(module)
            return bytes(cloudpickle.dumps(function))
        finally:
            for module in own:
                cloudpickle.unregister_pickle_by_value(module)


def _is_own(name: str, module: object, installed: tuple[str, ...]) -> bool:
    attributes = vars(module) if type(module) is ModuleType else {}
    file = str(attributes.get("__file__"))
    ordinary = attributes.get("__name__") == name and name.partition(".")[0] != "arena"
    return ordinary and file.endswith(".py") and not file.startswith(installed) and "site-packages" not in file
