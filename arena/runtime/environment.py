"""The variables that the arena sets for a bot, the same with the sandbox or without, here or on a cluster."""

import os
from collections.abc import Mapping

from arena.programs.bot import Bot

# A bot has one core, and these libraries would start a thread for each of the machine's.
_THREAD_COUNTS = [f"{name}_NUM_THREADS" for name in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMEXPR", "NUMBA", "RAYON")]
_THREAD_COUNTS += ["ORT_INTRA_OP_NUM_THREADS", "ORT_INTER_OP_NUM_THREADS"]
_THREAD_COUNTS += ["VECLIB_MAXIMUM_THREADS", "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"]
_IN_PLAY = dict.fromkeys(_THREAD_COUNTS, "1") | {"ORT_DISABLE_TELEMETRY": "1"}  # That has a thread too.


def bot_environment(
    bot: Bot, inherited: Mapping[str, str], scratch: str, packages: str, building: bool
) -> dict[str, str]:
    """`scratch` and `packages` are those folders as the bot sees them."""
    # A fixed hash seed lets a Python bot that loops over a set of strings repeat its moves.
    env = {**inherited, "PYTHONHASHSEED": "0"}
    if not building:
        env |= _IN_PLAY
    elif "PIP_INDEX_URL" in env and "UV_INDEX_URL" not in env:
        env.setdefault("UV_DEFAULT_INDEX", env["PIP_INDEX_URL"])
    env |= {**bot.env, "TMPDIR": scratch}
    if bot.packages and not building:
        env["PYTHONPATH"] = os.pathsep.join(filter(None, [packages, env.get("PYTHONPATH")]))
    return env
