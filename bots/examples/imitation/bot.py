"""Plays the move that the network from train.py likes best."""

import numpy as np

from arena.env import ACTIONS, observe
from arena.sdk import Move, Turn, run

with np.load("weights.npz") as weights:
    FIRST, SECOND = weights["first"], weights["second"]


def choose(turn: Turn) -> Move:
    seen = observe(turn)
    scores = np.maximum(seen["observation"] @ FIRST, 0) @ SECOND
    return ACTIONS[np.where(seen["action_mask"], scores, -np.inf).argmax()]


run(choose)
