"""An `Errand` is work that the organiser starts from a page and that outlives the request, such as an import."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

import trio

from arena.errors import ArenaError, InputError, describe
from arena.league.private_paths import PrivatePaths

_log = logging.getLogger("arena.server")


@dataclass
class Errand:
    """A server runs one errand of each sort at a time, and keeps what the latest has said until it stops."""

    subject: str = ""
    lines: list[str] = field(default_factory=list)
    done: int = 0
    total: int = 0
    trouble: str = ""
    is_running: bool = False

    def start(
        self, tasks: trio.Nursery, paths: PrivatePaths, work: Callable[[], Awaitable[None]], subject: str = ""
    ) -> None:
        self.subject, self.lines, self.done, self.total, self.trouble, self.is_running = subject, [], 0, 0, "", True
        tasks.start_soon(self._run, paths, work)

    async def _run(self, paths: PrivatePaths, work: Callable[[], Awaitable[None]]) -> None:
        try:
            await work()
        except (ArenaError, OSError) as error:
            if not isinstance(error, InputError):
                _log.error(describe(error))
            self.trouble = paths.hide(describe(error))
        except Exception:  # An error that escaped would stop the server.
            _log.exception("The organiser's errand failed.")
            self.trouble = "The server has had some trouble, which is in its log."
        finally:
            self.is_running = False
