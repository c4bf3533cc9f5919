"""Playing the engine with no processes."""

from hypothesis import strategies as st

from arena.dominoes import Match, Rules
from arena.dominoes.rules import CHOICES, SEATINGS


@st.composite
def any_rules(draw):
    seating = draw(st.sampled_from(list(SEATINGS.values())))
    options = {key: draw(st.sampled_from(choices)) for key, choices in CHOICES.items()}
    most = {"double-six": 28, "double-nine": 55}[options["tiles"]] // seating["players"]
    size, target = draw(st.integers(1, most)), draw(st.integers(1, 6 if options["score"] == "hands" else 120))
    subtract_own, capicua = options["score"] == "others" and draw(st.booleans()), draw(st.sampled_from([0, 25]))
    return Rules(hand_size=size, target=target, subtract_own=subtract_own, capicua=capicua, **seating, **options)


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
