"""A `MatchEnv` is one match as a PettingZoo environment. As under the referee, only a seat with a choice is asked."""

from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv

from arena.dominoes import Deal, IllegalMove, Match, Rules
from arena.dominoes.drawing import draw_line
from arena.dominoes.limits import DEFAULT_BANK_MS, DEFAULT_MOVE_MS
from arena.dominoes.match import new_seed, view_turn
from arena.dominoes.observation import actions, layout_of, observe
from arena.dominoes.rules import PRESETS
from arena.dominoes.views import view_hand


class MatchEnv(AECEnv):  # type: ignore[misc]
    metadata: ClassVar = {"name": "dominoes_v0", "render_modes": ["ansi"], "is_parallelizable": False}

    def __init__(self, preset: str | None, render_mode: str | None, rules: dict[str, Any]) -> None:
        super().__init__()
        if preset is not None and preset not in PRESETS:
            raise ValueError(f"preset must be one of {', '.join(PRESETS)}, not {preset!r}")
        if render_mode not in (None, "ansi"):
            raise ValueError(f"render_mode must be None or 'ansi', not {render_mode!r}")
        self.rules = Rules(**PRESETS[preset or "duel"] | rules)
        self._moves = actions(self.rules.tiles)
        self.render_mode = render_mode
        self.possible_agents = [f"player_{seat}" for seat in range(self.rules.players)]
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self._actions = {agent: spaces.Discrete(len(self._moves)) for agent in self._seats}
        self._observations = {agent: _observation_space(self.rules.tiles) for agent in self._seats}
        self._seed, self._deal = new_seed(), -1

    def observation_space(self, agent: str) -> spaces.Dict:
        return self._observations[agent]

    def action_space(self, agent: str) -> "spaces.Discrete[np.int64]":
        return self._actions[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start a match. A seed gives the deals of the first table of `arena run --seed`, one for each reset."""
        self._seed, self._deal = (self._seed, self._deal + 1) if seed is None else (str(seed), 0)
        table = ",".join(map(str, range(self.rules.sides)))
        self._match = Match(self.rules, Deal.from_seed(self._seed, f"{table}/{self._deal}"))
        self._hand = self._match.next_hand()
        self.agents = self.possible_agents.copy()
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self._play_to_a_choice()

    def observe(self, agent: str) -> dict[str, NDArray[Any]]:
        return observe(view_turn(self._hand, self._match.scores, DEFAULT_MOVE_MS, DEFAULT_BANK_MS, self._seats[agent]))

    def step(self, action: int | None) -> None:
        if self._match.over:
            self._was_dead_step(action)
            return
        if action is None or not 0 <= action < len(self._moves):
            raise IllegalMove(f"an action is a number from 0 to {len(self._moves) - 1}, not {action!r}")
        self._hand.play(self._moves[action])
        self._play_to_a_choice()

    def render(self) -> str | None:
        """Draw only what every seat can see."""
        if not self.render_mode:
            return None
        return f"{draw_line(view_hand(self._hand.events).line)}\nScores: {self._match.scores}"

    def close(self) -> None:
        """Do nothing, because the environment holds nothing open."""

    def _play_to_a_choice(self) -> None:
        match = self._match
        while len(moves := self._hand.moves) < 2 and not match.over:
            if moves:
                self._hand.play(moves[0])
            else:
                match.score_hand()
                if not match.over:
                    self._hand = match.next_hand()
        self.agent_selection = self.possible_agents[self._hand.seat]
        if match.over:
            ranks = match.ranks()
            for agent, seat in self._seats.items():
                own = ranks[self.rules.side_of(seat)]
                below, above = sum(rank > own for rank in ranks), sum(rank < own for rank in ranks)
                self.rewards[agent] = (below - above) / (len(ranks) - 1)
                self.terminations[agent] = True
                self.infos[agent] = {"scores": match.scores.copy(), "ranks": ranks}
            self._accumulate_rewards()


def _observation_space(tiles: str) -> spaces.Dict:
    mask = spaces.Box(0, 1, (len(actions(tiles)),), np.int8)
    return spaces.Dict({"observation": spaces.Box(0, 1, (layout_of(tiles).size,), np.float32), "action_mask": mask})
