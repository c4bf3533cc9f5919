"""Stores filled by the real referee, with players that live in this process: many bots and any fault, cheaply."""

import random
from dataclasses import dataclass, replace
from pathlib import Path

import trio

from arena.dominoes import Rules
from arena.dominoes.faults import FaultError
from arena.dominoes.limits import Limits
from arena.play.pool import open_local_pool
from arena.play.referee import Referee
from arena.results.formatting import save_leaderboard
from arena.results.rounds import Round, all_tables, commitment_of
from arena.results.store import CompetitionInfo, Entry, Store
from arena.web.site import publish as publishing

PRIVATE = "/home/organiser/private"  # Stands in every folder, command, setting and quoted log.


@dataclass(frozen=True)
class Character:
    name: str
    skill: float = 0.5  # How often it plays its heaviest tile, and not a random one.
    fails: str = ""  # When it may fault: start, move or end.
    failure_rate: float = 0.1
    cause: str = "It failed on purpose"
    note: str = ""
    author: str = ""
    version: int | None = None

    def entry(self):
        return Entry(
            self.name,
            random.Random(repr(self)).randbytes(32).hex(),
            self.author,
            PRIVATE,
            run=(f"{PRIVATE}/run",),
            build=(f"{PRIVATE}/make",),
            env={"KEY": PRIVATE},
            version=self.version,
            submitted=self.version and f"2026-03-{self.version:02}T09:30:00+00:00",
        )


class SimulatedPlayer:
    def __init__(self, character):
        self.character = character
        self.note = character.note

    async def begin_match(self, seat, seed):
        self.dice = random.Random(f"{seed} {self.character.name}")
        self._perhaps_fail("start", "start")

    async def choose(self, hand, scores):
        self._perhaps_fail("move", "timeout")
        self.seconds = self.dice.lognormvariate(-9 + 5 * self.character.skill, 0.7)
        return max(hand.moves, key=sum) if self.dice.random() < self.character.skill else self.dice.choice(hand.moves)

    def end_hand(self, hand, scores):
        pass

    def end_match(self, scores, ranks):
        pass

    def check_limits(self):
        self._perhaps_fail("end", "memory")

    def _perhaps_fail(self, moment, kind):
        if self.character.fails == moment and self.dice.random() < self.character.failure_rate:
            raise FaultError(kind, self.character.cause, f"its log ends {PRIVATE}")


def plan_round(field, rules, deals, **changes):
    tables = tuple(all_tables(len(field), rules.sides))
    round = Round("seed-one", tuple(field), tables, deals, Limits(), "2026-03-01T20:00:00+00:00")
    return replace(round, **changes)


def play_matches(characters, rules, round, numbers):
    async def play_all():
        records = []
        for number in numbers:
            table, index, rotation = round.locate(number)
            bots = round.seating(table, index, rotation)
            players = [SimulatedPlayer(characters[bots[rules.side_of(seat)]]) for seat in range(rules.players)]
            referee = Referee(rules, round.deal(table, index), players)
            await referee.play()
            records.append(referee.record(number, bots))
        return records

    return trio.run(play_all)


def make_store(folder, characters, rules, rounds, kind="tournament", name="Spring Cup", unplayed=()):
    folder = Path(folder)
    folder.mkdir()
    with Store.creating(folder, CompetitionInfo(kind, name, rules)) as store:
        for number, character in enumerate(characters):
            store.put_entry(number, character.entry())
        for round in rounds:
            store.database.put("rounds", round)
            commit(store, round)
            store.matches.add(play_matches(characters, rules, round, [n for n in round.matches if n not in unplayed]))
    write_leaderboard(folder)
    return folder


def write_leaderboard(folder):
    with Store.open(Path(folder)) as store:
        save_leaderboard(store)
        return store.snapshot().leaderboard()


def fits(match, wanted):
    """Whether a filter should find the match, worked out plainly from what is exported."""
    names = match.bots[: match.rules.sides]

    def has_result(side):
        won = match.ranks[side] == 1 and not match.forfeited(side)
        return {None: True, "won": won, "lost": not won, "fault": match.forfeited(side)}[wanted.result]

    sides = [side for side, name in enumerate(names) if wanted.bot in (None, name) and name != wanted.against]
    return wanted.against in (None, *names) and any(map(has_result, sides))


def commit(store, round):
    """Give the round just stored its commitment, and keep its time."""
    rounds, hashes = store.rounds(), [entry.sha256 for entry in store.entries()]
    before = (rounds[-2].commitment, rounds[-2]) if rounds[1:] else None
    store.change_round(
        replace(round, commitment=commitment_of(round, round.seed_hash, store.info().rules, hashes, before))
    )


def tournament(folder, characters, rules=None, deals=2, **options):
    rules = rules or Rules()
    return make_store(folder, characters, rules, [plan_round(range(len(characters)), rules, deals)], **options)


def league(folder, deals=3, **options):
    """Three rounds of 3, 2 and 3 tables: ann, bob and cy; then ann's second version; then dee joins."""
    skills = [("ann", 0.1, 1), ("bob", 0.5, 1), ("cy", 0.7, 1), ("ann", 1.0, 2), ("dee", 0.3, 1)]
    characters = [Character(name, skill, author=name.title(), version=version) for name, skill, version in skills]
    rules = Rules()

    def later(number, field, tables, tables_before):
        facts = {"seed": f"seed-{number}", "started": f"2026-03-{number:02}T20:00:00+00:00", "afresh": False}
        return plan_round(field, rules, deals, number=number, tables=tables, first_deal=tables_before * deals, **facts)

    rounds = [
        plan_round((0, 1, 2), rules, deals),
        later(2, (3, 1, 2), ((0, 1), (0, 2)), 3),
        later(3, (3, 1, 2, 4), ((0, 3), (1, 3), (2, 3)), 5),
    ]
    return make_store(folder, characters, rules, rounds, kind="league", **options)


def field_of(size):
    return [Character(f"bot-{place}", place / (size - 1)) for place in range(size)]


def publish(folder, site, replays):
    async def main():
        async with open_local_pool() as pool:
            await publishing.publish(Path(folder), Path(site), replays, pool)

    trio.run(main)
