"""A job is a frozen dataclass that is pickled, sent to a worker and run there. Any layer may define one."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from arena.execution.idle_players import IdlePlayers
from arena.programs.bot import Bot
from arena.runtime.conditions import Conditions
from arena.runtime.supervisor import Supervisor

T = TypeVar("T")


class WorkerContext(Protocol):
    """What a job can use."""

    supervisor: Supervisor
    idle_players: IdlePlayers

    def send(self, update: object) -> None:
        """To the caller, with others, within a quarter of a second."""

    def send_now(self, update: object) -> None: ...

    async def ask(self, question: object) -> Any:
        """Wait for the caller's answer. Only a local worker can."""


class Job(ABC, Generic[T]):
    @abstractmethod
    async def run(self, worker: WorkerContext) -> T:
        """An InputError or SandboxUnavailable reaches the caller as itself. After any other, the job may be retried."""


@dataclass(frozen=True)
class BotJob(Job[T]):
    """On a cluster, its bots' files are sent ahead of it, and it gets the copies in their place."""

    conditions: Conditions
    bots: dict[int, Bot]


@dataclass(frozen=True)
class Call(Job[T]):
    function: Callable[[], T]

    async def run(self, worker: WorkerContext) -> T:
        return self.function()
