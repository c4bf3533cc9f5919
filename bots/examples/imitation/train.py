"""Teaches a small network to play like a house bot: python train.py [DEALS] [TEACHER]"""

import sys
from pathlib import Path

import numpy as np

from arena.api import run
from arena.env import ACTIONS, observe

HIDDEN, EPOCHS, BATCH, RATE = 256, 8, 128, 0.003


def main(deals: int, teacher: str) -> None:
    results = run({"teacher": teacher, "rival": "heavy"}, deals=deals, seed="lessons")
    lessons = [(observe(turn), ACTIONS.index(move)) for turn, move in results.decisions("teacher")]
    inputs = np.array([seen["observation"] for seen, _ in lessons])
    legal = np.array([seen["action_mask"] for seen, _ in lessons], bool)
    answers = np.eye(len(ACTIONS), dtype=np.float32)[[action for _, action in lessons]]

    dice = np.random.default_rng(0)
    shapes = (inputs.shape[1], HIDDEN), (HIDDEN, len(ACTIONS))
    first, second = weights = [dice.normal(0, 0.05, shape).astype(np.float32) for shape in shapes]
    squares = [np.full_like(layer, 1e-4) for layer in weights]
    for epoch in range(EPOCHS):
        agreed = 0
        for rows in np.array_split(dice.permutation(len(inputs)), max(1, len(inputs) // BATCH)):
            hidden = np.maximum(inputs[rows] @ first, 0)
            scores = np.where(legal[rows], hidden @ second, -np.inf)
            odds = np.exp(scores - scores.max(axis=1, keepdims=True))
            error = (odds / odds.sum(axis=1, keepdims=True) - answers[rows]) / len(rows)
            slopes = inputs[rows].T @ ((error @ second.T) * (hidden > 0)), hidden.T @ error
            for layer, square, slope in zip(weights, squares, slopes, strict=True):  # RMSprop.
                square += 0.01 * (slope**2 - square)
                layer -= RATE * (1 - epoch / EPOCHS) * slope / np.sqrt(square + 1e-10)
            agreed += (scores.argmax(axis=1) == answers[rows].argmax(axis=1)).sum()
        print(f"Epoch {epoch + 1}: agrees with {teacher} on {agreed / len(inputs):.1%} of {len(inputs):,} moves")
    np.savez(Path(__file__).with_name("weights.npz"), first=first, second=second)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000, sys.argv[2] if sys.argv[2:] else "tracker")
