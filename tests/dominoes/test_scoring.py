import pytest

from arena.dominoes import Deal, Hand, Match, Rules
from arena.dominoes.rules import rank_sides, score_block

TEAMS = Rules(players=4, teams=True)


def go_out(rules, *others):
    hand = Hand.from_position(rules, [[(1, 1)], *others], ends=(1, 1))
    hand.play((1, 1))
    return hand.result


def test_going_out_scores_what_the_others_hold():
    assert go_out(Rules(players=3), [(6, 4), (3, 0)], [(5, 4)]) == ("domino", 0, 22)


def test_going_out_against_the_double_blank_is_a_win_worth_nothing():
    assert go_out(Rules(), [(0, 0)]) == ("domino", 0, 0)


def test_going_out_wins_whatever_the_partner_holds():
    assert go_out(TEAMS, [(2, 0)], [(6, 6), (6, 5)], [(3, 0)]) == ("domino", 0, 5)


def test_subtract_own_leaves_a_domino_alone():
    assert go_out(Rules(4, True, subtract_own=True), [(2, 0)], [(6, 6)], [(3, 0)]).points == 5


@pytest.mark.parametrize(("subtract_own", "points"), [(False, 19), (True, 14)])
def test_the_fewest_pips_win_a_block(subtract_own, points):
    assert score_block(Rules(players=3, subtract_own=subtract_own), [5, 11, 8], 1, 2) == ("block", 0, points)


def test_partners_add_their_pips_in_a_block():
    assert score_block(TEAMS, [1, 6, 12, 6], 0, 0) == ("block", 1, 13)


@pytest.mark.parametrize(("tie", "winner", "points"), [("none", None, 0), ("leader", 3, 21), ("blocker", 1, 21)])
def test_a_tied_block(tie, winner, points):
    assert score_block(Rules(players=4, tie=tie), [9, 4, 8, 4], leader=2, blocker=0) == ("block", winner, points)


def test_the_match_ends_past_the_target_with_the_scores_as_they_are():
    match = Match(Rules(), Deal.from_seed("any"))
    match.scores[:] = 80, 82
    match.next_hand()
    match.hands[-1] = hand = Hand.from_position(match.rules, [[(1, 1)], [(6, 6), (6, 4)]], ends=(1, 1))
    hand.play((1, 1))
    match.score_hand()
    assert (match.over, match.scores, match.ranks()) == (True, [102, 82], [1, 2])


def test_level_sides_share_a_rank_and_forfeits_come_last():
    assert rank_sides([70, 30, 30, 5]) == [1, 2, 2, 4]
    assert rank_sides([70, 30, 0, 5], forfeited={0, 3}) == [3, 1, 2, 3]


@pytest.mark.parametrize(("score", "domino", "block"), [("others", 5, 13), ("all", 28, 25), ("hands", 1, 1)])
def test_each_scoring(score, domino, block):
    rules = Rules(4, True, score=score)
    assert go_out(rules, [(2, 0)], [(6, 6), (6, 5)], [(3, 0)]) == ("domino", 0, domino)
    assert score_block(rules, [1, 6, 12, 6], 0, 0) == ("block", 1, block)


def test_a_hand_won_against_the_double_blank_counts_as_a_hand():
    assert go_out(Rules(score="hands"), [(0, 0)]) == ("domino", 0, 1)


@pytest.mark.parametrize(
    ("pips", "tie", "winner", "points"),
    [
        ([1, 6, 12, 6], "none", 0, 12),  # The lightest seat wins for the heavier side.
        ([3, 9, 3, 8], "none", 0, 17),  # Partners who are level don't tie.
        ([3, 3, 9, 20], "none", None, 0),
        ([3, 3, 9, 20], "leader", 0, 23),  # The leader, seat 3, isn't level, and seat 0 is the next that is.
        ([3, 3, 9, 20], "blocker", 1, 12),
    ],
)
def test_a_block_that_goes_by_seat(pips, tie, winner, points):
    assert score_block(Rules(4, True, block="seat", tie=tie), pips, leader=3, blocker=1) == ("block", winner, points)


@pytest.mark.parametrize(("pips", "points"), [([1, 6, 4, 6], 7), ([1, 6, 30, 6], 0)])
def test_subtract_own_takes_off_the_whole_side_and_stops_at_nothing(pips, points):
    assert score_block(Rules(4, True, block="seat", subtract_own=True), pips, 0, 0) == ("block", 0, points)


@pytest.mark.parametrize(
    ("ends", "move", "points"),
    [((5, 3), (5, 3), 31), ((5, 3), (3, 5), 31), ((5, 3), (5, 2), 6), ((5, 5), (5, 3), 6), ((5, 5), (5, 5), 6)],
)
def test_a_capicua_fits_two_different_ends(ends, move, points):
    hand = Hand.from_position(Rules(capicua=25), [[move], [(6, 0)]], ends=ends)
    hand.play(move)
    assert hand.result == ("domino", 0, points)


def test_double_nine_tiles_are_counted():
    assert go_out(Rules(tiles="double-nine"), [(9, 9), (8, 7), (7, 0)]) == ("domino", 0, 40)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"subtract_own": True, "score": "all"}, "subtract_own needs score=others"),
        ({"players": 4, "hand_size": 10}, "double-six tiles must be from 1 to 7"),
        ({"players": 4, "hand_size": 14, "tiles": "double-nine"}, "from 1 to 13"),
        ({"capicua": 1001}, "capicua must be from 0 to 1,000"),
        ({"tiles": "double-twelve"}, "double-six, double-nine"),
    ],
)
def test_an_impossible_mix_names_its_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        Rules(**options)
