import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.dominoes import TILES, Deal, Hand, IllegalMove, Match, Rules
from tests.games import any_rules, heaviest, play_match


def test_a_tile_that_fits_both_ends_gives_two_moves_unless_the_ends_are_equal():
    hands = [[(5, 3)], [(0, 0)]]
    assert Hand.from_position(Rules(), hands, ends=(3, 5)).moves == ((5, 3), (3, 5))
    assert Hand.from_position(Rules(), hands, ends=(3, 3)).moves == ((3, 5),)


def test_an_illegal_move_changes_nothing():
    hand = Hand.from_position(Rules(), [[(5, 3), (1, 1)], [(0, 0)]], ends=(3, 3))
    with pytest.raises(IllegalMove):
        hand.play((5, 3))
    assert (hand.tiles(0), hand.events) == (((5, 3), (1, 1)), [])


def test_a_copy_plays_on_by_itself():
    hand = Match(Rules(game="draw"), Deal.from_seed("copy")).next_hand()
    before = (hand.tiles(0), hand.tiles(1), hand.boneyard, hand.moves)
    twin = hand.copy()
    while twin.moves:
        twin.play(twin.moves[0])
    assert twin.result
    assert (hand.tiles(0), hand.tiles(1), hand.boneyard, hand.moves) == before
    assert not hand.events


def test_a_position_with_a_repeated_tile_is_refused():
    with pytest.raises(ValueError, match="only once"):
        Hand.from_position(Rules(), [[(5, 3)], [(3, 5)]])


class Stacked:
    def __init__(self, *tiles):
        self.tiles = [*tiles, *(tile for tile in TILES if tile not in tiles)]

    def deck(self, hand_number, tile_set):
        return bytes(map(TILES.index, self.tiles))


@pytest.mark.parametrize(
    ("dealt", "leader", "lead"),
    [
        ([(5, 5), (6, 5), (6, 6), (0, 0)], 1, (6, 6)),
        ([(6, 5), (0, 0), (6, 4), (1, 1)], 1, (1, 1)),
        ([(5, 4), (1, 0), (6, 3), (2, 0)], 1, (6, 3)),
    ],
)
def test_the_double_six_lead_and_its_fallbacks(dealt, leader, lead):
    hand = Match(Rules(hand_size=2, first_lead="double-six"), Stacked(*dealt)).next_hand()
    assert (hand.seat, hand.moves) == (leader, (lead,))


def fitting(tiles, ends):
    return sorted({move for tile in tiles for move in (tile, tile[::-1]) if move[0] in ends}, reverse=True)


def fitted_both_ends(hand):
    """Whether the last tile was the two different numbers that were open before it."""
    lead, *plays = (event.tile for event in hand.events if event.act == "play")
    ends = list(lead)
    for against, opened in plays[:-1]:
        ends[ends.index(against)] = opened
    return bool(plays) and ends[0] != ends[1] and sorted(ends) == sorted(plays[-1])


def follow(rules, hand, dice):
    """Play a hand at random beside a plain model of the table. Returns what each seat has left."""
    whole = [(a, b) for a in range(7 if rules.tiles == "double-six" else 10) for b in range(a + 1)]
    held = [list(hand.tiles(seat)) for seat in range(rules.players)]
    boneyard, line, ends, seat, seen = list(hand.boneyard), [], [], hand.leader, 0
    assert all(len(tiles) == rules.hand_size for tiles in held)
    while hand.moves:
        assert hand.seat == seat
        if ends:
            assert list(hand.moves) == fitting(held[seat], ends)
        hand.play(dice.choice(hand.moves))
        for event in hand.events[seen:]:
            assert event.seat == seat
            if event.act == "play":
                line.append(tuple(sorted(event.tile, reverse=True)))
                held[seat].remove(line[-1])
                ends = ends or [event.tile[0]] * 2
                ends[ends.index(event.tile[0])] = event.tile[1]
            else:
                assert not fitting(held[seat], ends)
                assert list(event.ends) == sorted(ends, reverse=True)
                assert (event.act == "draw") == (rules.game == "draw" and bool(boneyard))
            if event.act == "draw":
                assert event.tile == boneyard.pop(0)
                held[seat].append(event.tile)
            else:
                seat = (seat + 1) % rules.players
        seen = len(hand.events)
        assert sorted([*line, *hand.boneyard, *(t for s in range(rules.players) for t in hand.tiles(s))]) == whole
    assert hand.events[-1].act != "pass"
    assert hand.result.end == ("block" if all(held) else "domino")
    if all(held):
        assert not any(fitting(tiles, ends) for tiles in held)
        assert not (rules.game == "draw" and boneyard)
    return held


@settings(max_examples=400)
@given(any_rules(), st.integers())
def test_every_game_keeps_its_tiles_its_moves_its_scores_and_its_leads(rules, seed):
    match, dice = Match(rules, Deal.from_seed(str(seed))), random.Random(seed)
    scores, leader = [0] * rules.sides, None
    while not match.over:
        assert max(scores) < rules.target
        hand = match.next_hand()
        assert leader in (None, hand.leader)
        if leader is not None or rules.first_lead == "drawn":
            assert hand.moves == hand.tiles(hand.leader)
        pips = [sum(map(sum, tiles)) for tiles in follow(rules, hand, dice)]
        end, winner, points = match.score_hand()
        by_side = [sum(pips[side :: rules.sides]) for side in range(rules.sides)]
        last = next(event.seat for event in reversed(hand.events) if event.act == "play")
        from_leader = [(hand.leader + step) % rules.players for step in range(rules.players)]
        from_last = [(last + step) % rules.players for step in range(rules.players)]
        order = from_last if rules.tie == "blocker" else from_leader
        counted = pips if rules.block == "seat" else [by_side[s % rules.sides] for s in range(rules.players)]
        lowest = list(dict.fromkeys(s % rules.sides for s in order if counted[s] == min(counted)))
        if end == "domino":
            assert winner == last % rules.sides
        else:
            assert winner == (None if len(lowest) > 1 and rules.tie == "none" else lowest[0])
        leader = (hand.leader + 1) % rules.players
        if winner is not None:
            others = max(0, sum(by_side) - by_side[winner] * (2 if end == "block" and rules.subtract_own else 1))
            bonus = rules.capicua if end == "domino" and fitted_both_ends(hand) else 0
            assert points == {"others": others, "all": sum(pips), "hands": 1}[rules.score] + bonus
            scores[winner] += points
            if rules.next_lead == "winner":
                winners = [seat for seat in from_leader if seat % rules.sides == winner]
                leader = last if end == "domino" else min(winners, key=pips.__getitem__)
        assert match.scores == scores
    assert max(scores) >= rules.target


@pytest.mark.parametrize(
    ("bots", "wins", "length", "blocked", "tied"),
    [
        (("random", "random"), 0.5, 11.47, 0.704, 0.026),
        (("heavy", "random"), 0.841, 12.99, 0.680, 0.027),
        (("heavy", "heavy"), 0.5, 18.86, 0.653, 0.031),
    ],
)
def test_whole_matches_have_the_known_figures(bots, wins, length, blocked, tied):
    choosers = [{"random": random.Random(1).choice, "heavy": heaviest}[bot] for bot in bots]
    choosers[1] = choosers[0] if bots[0] == bots[1] else choosers[1]
    matches = [play_match(Rules(), Deal.from_seed("figures", deal), choosers) for deal in range(4000)]
    results = [hand.result for match in matches for hand in match.hands]
    # Each margin is about 3.5 standard errors.
    assert sum(match.ranks()[0] == 1 for match in matches) / 4000 == pytest.approx(wins, abs=0.028)
    assert len(results) / 4000 == pytest.approx(length, abs=0.22)
    assert sum(result.end == "block" for result in results) / len(results) == pytest.approx(blocked, abs=0.008)
    assert sum(result.winner is None for result in results) / len(results) == pytest.approx(tied, abs=0.003)
