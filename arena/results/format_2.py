"""This module holds all that exists only to find finals and knockouts in leagues of formats 1 to 3.

Those formats played them as rounds of the ladder, and stored nothing else. `competitions_in_ladder` finds them by the
league's history, and a `LadderView` shows one as if it had a store of its own.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from arena.results.bracket import stage_count
from arena.results.matches import MatchTable
from arena.results.numbered import Kind, LadderPart, NumberedCompetition, Request, State
from arena.results.rounds import Round, commitment_of
from arena.results.store import Act, CompetitionInfo, Entry, Store


def competitions_in_ladder(store: Store, unlisted_rounds: int) -> list[NumberedCompetition]:
    """Return the finals and knockouts that began in the store's first rounds, in order."""
    rounds, history, entries, anchor = store.rounds(), store.history(), store.entries(), store.info().anchor
    found: list[NumberedCompetition] = []
    for first in rounds[:unlisted_rounds]:
        if first.stage != 1 and not (first.afresh and first.rated and _was_shut(history, first.started)):
            continue
        kind: Kind = "knockout" if first.stage else "final"
        opened = next((act.time for act in history if _opens(act, history, first.started)), None)
        own = _rounds_of(first, rounds, opened)
        # Withdrawing an entrant was the way to take it out of a final, until the league was opened again.
        gone = [] if first.stage else [bot for bot in first.field if _was_withdrawn(entries[bot], history, opened)]
        anchored = [bot for bot in first.field if anchor and entries[bot].name == anchor.bot]
        found.append(
            NumberedCompetition(
                number=len(found) + 1,
                kind=kind,
                request=Request(first.pairing, first.deals),
                asked=first.started,
                state=_state_of(own, own[-1] is rounds[-1] and store.is_unfinished()),
                revealed=True,
                superseded=opened is not None,
                field=first.field,
                withdrawn=tuple(sorted({*gone, *(bot for round in own for bot in round.withdrawn if not round.stage)})),
                anchor=(anchored[0], anchor.rating) if anchor and anchored else None,
                ladder_part=LadderPart(
                    first.number, own[-1].number, tuple(bot for bot in first.field if entries[bot].benchmark)
                ),
            )
        )
    return found


class LadderView(Store):
    """This is a finished competition among a ladder's rounds. Its bots and matches keep their numbers."""

    def __init__(self, ladder: Store, competition: NumberedCompetition) -> None:
        super().__init__(ladder.folder, ladder.database)
        assert competition.ladder_part
        self._competition, self._part = competition, competition.ladder_part
        self._rounds: list[Round] = []
        rules, hashes = ladder.info().rules, [entry.sha256 for entry in ladder.entries()]
        for number, round in enumerate(ladder.rounds()[self._part.first - 1 : self._part.last], 1):
            round = replace(round, number=number, rated=True, afresh=number == 1)
            before = (self._rounds[-1].commitment, self._rounds[-1]) if self._rounds else None
            self._rounds.append(replace(round, commitment=commitment_of(round, round.seed_hash, rules, hashes, before)))
        self.matches = MatchTable(self.database, range(self._rounds[0].matches.start, self._rounds[-1].matches.stop))

    def __exit__(self, *error: object) -> None:
        """Leave the database open, since it is the ladder's."""

    def info(self) -> CompetitionInfo:
        competition = self._competition
        anchor = competition.anchor_among(super().entries())
        return replace(super().info(), kind=competition.kind, number=competition.number, anchor=anchor, limits=None)

    def entries(self) -> list[Entry]:
        competition, ladder = self._competition, super().entries()
        names, entries = set(competition.names(ladder)), []
        for bot, entry in enumerate(ladder[: max(competition.field) + 1]):
            entry = replace(competition.standing_of(bot, entry), benchmark=bot in self._part.benchmarks)
            entries.append(entry if entry.name in names else replace(entry, withdrawn=True))  # That keeps it unlisted.
        return entries

    def rounds(self) -> list[Round]:
        return self._rounds.copy()

    def more_to_come(self) -> bool:
        return False

    def history(self) -> list[Act]:
        text = (
            f"This {self._competition.kind} was played on the ladder, from its round {self._part.first:,}. "
            "The commitments that were announced are in the ladder's schedule."
        )
        return [Act(self._competition.asked, "ladder", None, text)]


def _was_shut(history: Sequence[Act], time: str) -> bool:
    """Say whether submissions were closed at that time, or past their deadline."""
    earlier = [act for act in history if act.time <= time]
    if [act.kind for act in earlier if act.kind in ("close", "open")][-1:] == ["close"]:
        return True
    deadlines = [re.search(r"set to (.*)\.$", act.text) for act in earlier if act.kind == "deadline"]
    return bool(
        deadlines and deadlines[-1] and datetime.fromisoformat(deadlines[-1][1]) <= datetime.fromisoformat(time)
    )


def _was_withdrawn(entry: Entry, history: Sequence[Act], time: str | None) -> bool:
    """Say whether the entrant was withdrawn at that time or, with none, whether it is now."""
    if time is None:
        return entry.withdrawn
    own = [act.kind for act in history if act.entrant == entry.name and act.time <= time]
    return [kind for kind in own if kind in ("withdraw", "restore")][-1:] == ["withdraw"]


def _opens(act: Act, history: Sequence[Act], after: str) -> bool:
    return act.time > after and act.kind in ("open", "deadline") and not _was_shut(history, act.time)


def _rounds_of(first: Round, rounds: Sequence[Round], opened: str | None) -> list[Round]:
    own = [first]
    for round in rounds[first.number :]:
        if first.stage:
            follows = round.stage == len(own) + 1
        else:
            same = (round.pairing, round.field) == (first.pairing, first.field) and first.pairing != "round-robin"
            follows = same and not round.afresh and not (opened and round.started >= opened)
        if not follows:
            break
        own.append(round)
    return own


def _state_of(rounds: Sequence[Round], is_unfinished: bool) -> State:
    if is_unfinished:
        return "playing"
    stages_lacking = rounds[0].stage and len(rounds) < stage_count(len(rounds[0].field))
    return "cancelled" if stages_lacking or rounds[-1].cancelled else "finished"
