import random
import shutil
import subprocess
import sys

import numpy as np
import pytest
from pettingzoo.test import api_test, seed_test

from arena import api
from arena.dominoes import Deal, IllegalMove, Match, Rules, guess_hand
from arena.dominoes.match import view_turn
from arena.dominoes.rules import PRESETS
from arena.env import ACTIONS, env, observe
from tests.games import heaviest
from tests.support import ROOT


@pytest.mark.filterwarnings("ignore:.*(not a NumPy array|probably should be|all zeros)")
@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("game", ["block", "draw"])
def test_it_passes_pettingzoos_own_tests(preset, game, capsys):
    api_test(env(preset=preset, game=game), num_cycles=100)
    seed_test(lambda: env(preset=preset, game=game), num_cycles=100)
    assert "Passed API test" in capsys.readouterr().out


@pytest.mark.parametrize("rules", [{"game": "draw"}, {"players": 3}, {"players": 4, "teams": True}])
def test_it_plays_the_referees_game_and_asks_for_the_same_decisions(rules):
    results = api.run(["heavy"] * Rules(**rules).sides, deals=1, seed=5, rules=rules, jobs=1)
    match, game, asked, rewards = next(results.matches()), env(**rules, render_mode="ansi"), [], {}
    game.reset(seed=5)
    for agent in game.agent_iter():
        seen, rewards[agent], over, _, info = game.last()
        move = None if over else heaviest([ACTIONS[action] for action in np.flatnonzero(seen["action_mask"])])
        asked += [] if over else [(agent, list(move))]
        game.step(move and ACTIONS.index(move))
    events = [event for hand in match["hands"] for event in hand["events"] if "ms" in event]
    assert asked == [(f"player_{event['seat']}", event["tile"]) for event in events]
    assert info["scores"] == match["scores"]
    assert str(match["scores"]) in game.render()
    assert rewards[f"player_{match['ranks'].index(1)}"] == 1
    assert sum(rewards.values()) == 0


def test_an_observation_is_the_same_whatever_the_hidden_tiles_are_and_what_it_says_is_lacked_is():
    match, dice, lacked = Match(Rules(3, game="draw", target=300), Deal.from_seed(1)), random.Random(1), 0
    while not match.over:
        hand = match.next_hand()
        while hand.moves:
            seen, guess = observe(match.turn())["observation"], guess_hand(match.turn(), dice)
            assert (seen == observe(view_turn(guess, match.scores, 1, 1))["observation"]).all()
            for place, number in np.argwhere(seen[154:175].reshape(3, 7)[1:]):
                assert not any(number in tile for tile in hand.tiles((hand.seat + 1 + place) % 3))
                lacked += 1
            hand.play(dice.choice(hand.moves))
        match.score_hand()
    assert lacked > 100


def test_a_waiting_seat_sees_its_own_tiles_and_no_move_and_a_bad_action_changes_nothing():
    game = env()
    game.reset(seed=0)
    (waiting,) = set(game.agents) - {game.agent_selection}
    mover, other = game.observe(game.agent_selection), game.observe(waiting)
    assert not other["action_mask"].any()
    assert (mover["observation"][:28] + other["observation"][:28] == 1).sum() == 14
    for action in (int(mover["action_mask"].argmin()), -1, 49, None):
        with pytest.raises(IllegalMove):
            game.step(action)
    assert (game.last()[0]["observation"] == mover["observation"]).all()


def test_the_example_learns_to_beat_heavy():
    shutil.copytree(ROOT / "bots/examples/imitation", "learner")
    subprocess.run([sys.executable, "learner/train.py", "300"], check=True, capture_output=True)
    assert api.compare("learner", "heavy", elo1=60, seed="exam").verdict == "better"
