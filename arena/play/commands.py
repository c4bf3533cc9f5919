"""A `Command` is something that the arena runs for a bot. Its variables are the same with the sandbox or without."""

import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from arena.dominoes.limits import Limits
from arena.programs.manifest import expand
from arena.programs.packages import packages_folder
from arena.programs.versions import BUILT, Bot

# A bot has one core, and these libraries would start a thread for each of the machine's.
_THREAD_COUNTS = [f"{name}_NUM_THREADS" for name in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMEXPR", "NUMBA", "RAYON")]
_THREAD_COUNTS += ["ORT_INTRA_OP_NUM_THREADS", "ORT_INTER_OP_NUM_THREADS"]
_THREAD_COUNTS += ["VECLIB_MAXIMUM_THREADS", "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"]
_IN_PLAY = dict.fromkeys(_THREAD_COUNTS, "1") | {"ORT_DISABLE_TELEMETRY": "1"}  # The telemetry has a thread too.


@dataclass(frozen=True)
class Command:
    words: Sequence[str]
    folder: Path
    env: Mapping[str, str] = field(default_factory=dict)
    building: bool = False
    packages: Path | None = None  # A bot in play may have Python packages.
    fetched: Path | None = None  # A confined build may keep what its tools fetch here, for the next build.
    copy_root: Path | None = None  # Its output has this taken off the front of paths, which leaves the author's own.

    @classmethod
    def to_play(cls, bot: Bot, memory_mb: int = Limits().memory_mb) -> "Command":
        version = bot.version
        words, copy_root = expand(version.run, memory_mb), version.folder / BUILT if version.home else None
        return cls(words, version.built, bot.env, packages=packages_folder(version), copy_root=copy_root)

    def located(self) -> list[str]:
        """Return its words. A bare name that isn't on the PATH may be a file in its folder."""
        program, *arguments = self.words
        if "/" not in program and not shutil.which(program) and os.path.isfile(self.folder / program):
            program = f"./{program}"
        return [program, *arguments]

    def environment(self, inherited: Mapping[str, str], scratch: str, packages: Path | None = None) -> dict[str, str]:
        """Return its variables. `scratch` and `packages` are those folders as the command will see them."""
        # A fixed hash seed lets a Python bot that loops over a set of strings repeat its moves.
        env = {**inherited, "PYTHONHASHSEED": "0"}
        if not self.building:
            env |= _IN_PLAY
        elif "PIP_INDEX_URL" in env and "UV_INDEX_URL" not in env:
            env.setdefault("UV_DEFAULT_INDEX", env["PIP_INDEX_URL"])
        env |= {**self.env, "TMPDIR": scratch}
        if self.packages:
            env["PYTHONPATH"] = os.pathsep.join(filter(None, [str(packages or self.packages), env.get("PYTHONPATH")]))
        return env
