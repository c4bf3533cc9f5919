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
