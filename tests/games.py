"""Playing the engine with no processes."""

from hypothesis import strategies as st

from arena.dominoes import Match, Rules
from arena.dominoes.rules import CHOICES, PRESETS


@st.composite
def any_rules(draw):
    players, teams = draw(st.sampled_from(list(PRESETS.values())))
    options = {key: draw(st.sampled_from(choices)) for key, choices in CHOICES.items()}
    size, target = draw(st.integers(1, 28 // players)), draw(st.integers(1, 120))
    return Rules(players, teams, size, target, subtract_own=draw(st.booleans()), **options)


def heaviest(moves):
    return max(moves, key=lambda move: (sum(move), max(move), move[0]))


def play_match(rules, deal, choosers):
    match = Match(rules, deal)
    while not match.over:
        hand = match.next_hand()
        while hand.moves:
            hand.play(choosers[hand.seat](hand.moves))
        match.score_hand()
    return match
