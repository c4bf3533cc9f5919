"""What a bot plays under. It holds no seed."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from arena.dominoes import Rules
from arena.runtime.sandbox.bubblewrap import Sandbox
from arena.settings.limits import Limits


@dataclass(frozen=True)
class Conditions:
    rules: Rules
    limits: Limits
    sandbox: Sandbox | None = None

    def refusing(self, hosts: Iterable[str]) -> "Conditions":
        """Where builds' connections are limited, they can't reach these either. The result equals the original."""
        if not (self.sandbox and (access := self.sandbox.build_access)):
            return self
        access = replace(access, refused=(*access.refused, *hosts))
        return replace(self, sandbox=replace(self.sandbox, build_access=access))
