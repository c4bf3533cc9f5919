"""What a bot plays under. It holds no seed."""

from dataclasses import dataclass

from arena.dominoes import Rules
from arena.runtime.sandbox.bubblewrap import Sandbox
from arena.settings.limits import Limits


@dataclass(frozen=True)
class Conditions:
    rules: Rules
    limits: Limits
    sandbox: Sandbox | None = None
