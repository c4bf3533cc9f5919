"""Steps a second of arena.env beside other games: python -m tests.benchmark.environment

The others need: pip install open_spiel "pettingzoo[classic]"
"""

import importlib
import random
import time

import numpy as np

from arena.env import env

SECONDS = 2


def steps_a_second(play_one):
    steps, started = 0, time.process_time()
    while time.process_time() - started < SECONDS:
        steps += play_one()
    return steps / (time.process_time() - started)


def pettingzoo_game(game):
    def play_one():
        game.reset()
        steps = 0
        for _ in game.agent_iter():
            seen, _, ended, cut, _ = game.last()
            game.step(None if ended or cut else int(random.choice(np.flatnonzero(seen["action_mask"]))))
            steps += not (ended or cut)
        return steps

    return play_one


def open_spiel_game():
    importlib.import_module("open_spiel.python.games.block_dominoes")
    game = importlib.import_module("open_spiel.python.rl_environment").Environment("python_block_dominoes")

    def play_one():
        step, steps = game.reset(), 0
        while not step.last():
            step = game.step([random.choice(step.observations["legal_actions"][step.observations["current_player"]])])
            steps += 1
        return steps

    return play_one


def classic(name):
    return lambda: pettingzoo_game(importlib.import_module(f"pettingzoo.classic.{name}").raw_env())


if __name__ == "__main__":
    games = {
        "arena.env, duel": lambda: pettingzoo_game(env()),
        "arena.env, teams": lambda: pettingzoo_game(env(preset="teams")),
        **{name: classic(name) for name in ("tictactoe_v3", "connect_four_v3", "leduc_holdem_v4", "gin_rummy_v4")},
        "OpenSpiel's block dominoes": open_spiel_game,
    }
    for name, make in games.items():
        try:
            print(f"{name:28} {steps_a_second(make()):9,.0f} steps/s", flush=True)
        except ImportError as error:
            print(f"{name:28} isn't installed: {error}")
