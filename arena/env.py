"""This module offers dominoes for reinforcement learning. docs/python.md describes its names."""

from typing import TYPE_CHECKING, Any

from arena.dominoes.observation import ACTIONS, actions, observe

if TYPE_CHECKING:
    from arena.dominoes.environment import MatchEnv

__all__ = ["ACTIONS", "actions", "env", "observe"]


def env(*, preset: str | None = None, render_mode: str | None = None, **rules: Any) -> "MatchEnv":
    """Return a PettingZoo AEC environment of one match.

    Only this function needs PettingZoo, so a bot can `observe` without it.
    """
    try:
        from arena.dominoes.environment import MatchEnv
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(f'{error}. Install the extra, as with: pip install ".[learn]"') from None
    return MatchEnv(preset, render_mode, rules)
