"""Stores of the kinds that a site has to show."""

from dataclasses import replace
from pathlib import Path

from arena.dominoes import Rules
from arena.results.bracket import first_lineup, next_lineup, stage_count, tables_of, ties_of
from arena.results.export import exported_matches
from arena.results.reviews import ReviewedMove, SeatReview, save_review
from arena.results.store import Store
from tests.simulation import Character, make_store, plan_round, play_matches

QUICK = Rules(target=10)


def long_names(count):
    forms = [
        "University of Somewhere Robotics Club {}",
        "Department of Computing, group {} (evening class)",
        "{} Wonderfully_Long_Unbroken_Name_Without_Any_Spaces_In_It",
        "多米诺骨牌机器人研究小组第{}队",
    ]
    return [Character(forms[n % 4].format(n), n / count, author=f"Author {n}") for n in range(count)]


def add_knockout(folder, characters, field, deals=2, stages=None, **changes):
    with Store.open(Path(folder), writing=True) as store:
        rules, lineup = store.info().rules, first_lineup(len(field))
        for stage in range(1, (stages or stage_count(len(field))) + 1):
            rounds = store.rounds()
            after = {"number": len(rounds) + 1, "first_deal": rounds[-1].next_deal if rounds else 0}
            round = plan_round(field, rules, deals, tables=tables_of(lineup), seed=f"stage-{stage}", **after)
            round = replace(round, pairing="knockout", stage=stage, afresh=not rounds, **changes)
            store.begin_round(round)
            store.matches.add(play_matches(characters, rules, round, round.matches))
            lineup = next_lineup(lineup, ties_of(round, store.matches.outcomes(2)))
    return folder


def knockout(folder, characters, rules=QUICK, **options):
    return add_knockout(make_store(folder, characters, rules, []), characters, range(len(characters)), **options)


def short_rounds(field, count, rules=QUICK, start=0, first_deal=0):
    """Adaptive rounds of one deal between two of the field."""
    size = len(field)
    return [
        plan_round(
            field,
            rules,
            1,
            tables=(tuple(sorted((n % size, (n + 1 + n // size % (size - 1)) % size))),),
            number=n + 1,
            first_deal=first_deal + n - start,
            afresh=not n,
            seed=f"seed-{n}",
            pairing="adaptive",
        )
        for n in range(start, start + count)
    ]


def review(folder, number, seat, values=True):
    """Calls the seat's second choice a mistake, and returns that move."""
    with Store.open(Path(folder)) as store:
        match = next(match for match in exported_matches(store) if match.match == number)
    asked = [
        (hand, at, event.tile)
        for hand, played in enumerate(match.hands)
        for at, event in enumerate(played.events)
        if event.seat == seat and event.ms is not None
    ]
    moves = [
        ReviewedMove(hand, at, tile, tile[::-1] if n == 1 else tile, *((0.4 + n % 5 / 20, 0.2 * (n == 1)) * values))
        for n, (hand, at, tile) in enumerate(asked)
    ]
    save_review(folder, match, SeatReview(seat, "<b>coach", moves))
    return moves[1]
