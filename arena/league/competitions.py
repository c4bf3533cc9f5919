"""A final, a knockout and a marking are the kinds of competition that a league numbers.

`ask_for` adds a waiting one, and `LeagueCompetition.carry_on` takes it through the states of states.py, with the life
cycle that every competition has. The server and the command line both use these two, and differ only in who may
see the result.
"""

import contextlib
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any, Literal

import trio

from arena.competitions.competition import Account, Competition, Plan, Report, terms_of
from arena.competitions.field import Field
from arena.competitions.pairing import RoundSetup, Terms
from arena.errors import InputError
from arena.files import remove_folder
from arena.league.competition_stores import follow_league
from arena.league.deadlines import now
from arena.league.entrants import Entrant, find_entrant, read_entrants, set_admitted
from arena.league.estimates import Estimate, estimate
from arena.league.everyday import EverydayPlay
from arena.league.folder import League
from arena.league.ladder import CHOICES, require_few_tables
from arena.league.readiness import ready_versions, record_builds
from arena.league.states import Conflict, LeagueState, Roll, require_enough
from arena.league.submissions import Submission, pending_submissions
from arena.play.pool import Pool
from arena.progress import FolderOpened, Notice, OnProgress, ProgressEvent
from arena.results.formatting import save_leaderboard
from arena.results.league_results import has_results, leaderboard_of, open_competition
from arena.results.marking import benchmark_scores, scores_table
from arena.results.numbered import (
    LADDER,
    PUBLISHED,
    Kind,
    NumberedCompetition,
    Request,
    in_front,
    last_finished,
    with_earlier_parts,
)
from arena.results.oddities import find_oddities
from arena.results.rounds import Round, Table, all_tables
from arena.results.snapshot import Snapshot
from arena.results.standings import rank
from arena.results.store import CompetitionInfo, Entry, Store, of_withdrawn_entrants
from arena.settings import LEAGUE, Settings
from arena.text import counted, listed, printable

_MATCHES_TO_SEED = 40  # Before a knockout is seeded, each entrant has this many, or a table's worth if that is fewer.


@dataclass(frozen=True)
class Asking:
    """This is all that the organiser says in asking for a competition."""

    kind: Kind
    settings: Settings  # These are league.toml's, with the organiser's choices over them.
    admit: Sequence[str] | Literal["all"] | None
    on_a_server: bool  # Then its result is hidden until it is revealed, and a final or a knockout closes submissions.


@dataclass(frozen=True)
class Preview:
    estimate: Estimate
    description: str
    entrants: list[str]
    left_out: list[str]
    waiting_uploads: int
    adds_to: int | None


class CantPlay(Conflict):
    """Some of a competition's bots no longer start."""

    def __init__(self, names: Sequence[str], details: Collection[str], choices: str) -> None:
        self.reason = f"{listed(names)} no longer {'starts' if len(names) == 1 else 'start'}."
        self.detail = "\n".join([*details, choices])
        super().__init__(f"{self.reason}\n{self.detail}")


def ask_for(league: League, asking: Asking, dry_run: bool = False) -> tuple[NumberedCompetition, set[int]]:
    """Add a waiting competition, unless this is a dry run. Return it, with the ids of the entrants just admitted."""
    terms_of(asking.settings)  # Settings that can't be played are refused before anything is stored.
    request = Request(**{each.name: getattr(asking.settings, each.name) for each in fields(Request)})
    admitted: set[int] = set()

    def ask(state: LeagueState) -> LeagueState:
        entrants = read_entrants(league.store).values()
        hopeful = hopeful_entrants(league)
        named = hopeful if asking.admit == "all" else [find_entrant(name, entrants) for name in asking.admit or ()]
        admitted.update(entrant.id for entrant in named)
        roll = _roll(hopeful, admitted)
        closes = asking.on_a_server and asking.kind != "marking" and not state.is_past_deadline(now())
        state, sides = state.close() if closes else state, league.settings.rules.sides
        leave_out, revealed = asking.admit is not None, not asking.on_a_server
        state = state.ask(asking.kind, request, roll, sides, now(), leave_out=leave_out, revealed=revealed)
        if not awaited_uploads(league, state.competitions[-1]):
            LEAGUE_KINDS[asking.kind].require_needed(league, asking.settings, admitted)
        return state

    if dry_run:
        return ask(league.state()).competitions[-1], admitted
    with league.store.database.transaction():
        competition = league.change(ask).competitions[-1]
        for entrant in admitted:
            set_admitted(league.store, entrant)
    return competition, admitted


def hopeful_entrants(league: League) -> list[Entrant]:
    """Return those who have a bot or an upload in the queue, and aren't withdrawn."""
    uploading = {one.entrant for one in pending_submissions(league.store) if one.may_enter}
    entrants = read_entrants(league.store).values()
    return [one for one in entrants if not one.withdrawn and (one.current or one.id in uploading)]


def is_awaited(upload: Submission, competition: NumberedCompetition) -> bool:
    """Say whether the upload must be judged before the competition can start."""
    return competition.state == "waiting" and upload.may_enter and upload.arrived <= competition.asked


def awaited_uploads(league: League, competition: NumberedCompetition) -> list[Submission]:
    return [upload for upload in pending_submissions(league.store) if is_awaited(upload, competition)]


class LeagueCompetition(Competition):
    """The caller holds the league's lock for play, unless this is a dry run."""

    takes = LEAGUE

    def __init__(
        self,
        league: League,
        stored: NumberedCompetition,
        pool: Pool,
        progress: OnProgress,
        dry_run: bool = False,
        also_admitted: Collection[int] = (),
    ) -> None:
        def report(event: ProgressEvent) -> None:
            if not isinstance(event, FolderOpened):  # It is resumed through the league's folder, and not its own.
                progress(event)

        out = league.folder / stored.listed.folder
        super().__init__(replace(league.settings, **asdict(stored.request), dry_run=dry_run, out=out), pool, report)
        self.league, self.stored = league, stored
        self._also_admitted = also_admitted  # A dry run doesn't store whom it admits.
        self._left_out: list[Entrant] = []

    @classmethod
    def load_settings(cls, flags: Mapping[str, Any], folder: Path) -> Settings:
        raise InputError(f"{folder} is part of a league. Go on with it by: arena league run {folder.parent.parent}")

    @classmethod
    def account(cls, store: Store) -> Account:
        return Account(store.info().title.capitalize())

    @classmethod
    def require_needed(cls, league: League, settings: Settings, also_admitted: Collection[int]) -> None:
        """Raise Conflict if this competition would only replace a result that should stand."""

    async def carry_on(self) -> Report:
        """Play it from wherever it stands. If it can't be played, store the reason, and raise it too."""
        if has_results(self.stored):
            self.folder = self.settings.out
        try:
            return await (self.resume() if self.folder else self.start())
        except InputError as error:
            if not self.settings.dry_run:
                await self._store_reason(error)
            raise

    async def start(self) -> Report:
        assert self.settings.out
        if not self.settings.dry_run:  # A kill between making its store and starting it leaves one with no match.
            await trio.to_thread.run_sync(remove_folder, self.settings.out)
        return await super().start()

    async def preview(self) -> Preview:
        """Make the plan of a dry run, and return what it says."""
        return await trio.to_thread.run_sync(self._preview_of, await self.plan())

    def enter(self, versions: Mapping[int, Entry]) -> list[int]:
        """Choose its field from the admitted entrants' current versions. Return their ids, by place."""
        return list(versions)

    def tables(self, entries: Sequence[Entry]) -> Sequence[Table]:
        require_few_tables(len(entries), self.settings.rules.sides)
        return all_tables(len(entries), self.settings.rules.sides)

    def setup(self, field: Field) -> RoundSetup:
        return field.setup()

    async def before_entering(self) -> None:
        """Do whatever must come before its field is chosen."""

    async def plan(self) -> Plan:
        if not self.settings.dry_run:
            await self.before_entering()
        entering = await trio.to_thread.run_sync(self._enter)
        self.stored = replace(self.stored, field=tuple(entering))
        stored, ladder = self.stored, await trio.to_thread.run_sync(self.league.store.entries)
        wanted = {bot: ladder[bot] for bot in stored.field}
        ready, broken = await ready_versions(self.league, wanted, self.league.conditions(), self.pool, self.progress)
        if broken:
            raise CantPlay([ladder[bot].name for bot in broken], broken.values(), f"{CHOICES}\nNothing was played.")
        named = zip(stored.field, stored.names(ladder), strict=True)
        entries = [replace(stored.standing_of(bot, ladder[bot]), name=name, former_names=()) for bot, name in named]
        field = replace(self._own_field(ready, ladder), new_entries=dict(enumerate(entries)))
        return await self.plan_on_terms(field, terms_of(self.settings), self.setup(field), lambda: self.tables(entries))

    async def field_to_go_on(self, last: Round, so_far: Snapshot, terms: Terms | None) -> tuple[Field, RoundSetup]:
        """Have its bots ready again. One that no longer starts holds it up, until that is mended or withdrawn."""
        stored, ladder = self.stored, await trio.to_thread.run_sync(self.league.store.entries)
        ties = await trio.to_thread.run_sync(so_far.ties)
        beaten = {
            stored.field[place] for tie in ties if tie.winner is not None for place in tie.places if place != tie.winner
        }
        needed = {bot: ladder[bot] for bot in stored.field if bot not in beaten and bot not in stored.withdrawn}
        sandbox = self.league.sandbox(even_if_off=last.sandbox)
        conditions = replace(self.league.conditions(), limits=last.limits, sandbox=sandbox)
        ready, broken = await ready_versions(self.league, needed, conditions, self.pool, self.progress)
        if stuck := {bot: reason for bot, reason in broken.items() if bot not in of_withdrawn_entrants(ladder)}:
            choices = f"You can mend what it needs, withdraw it to go on without it, or cancel {stored.title}."
            raise CantPlay([ladder[bot].name for bot in stuck], stuck.values(), choices)
        if not self.settings.dry_run:
            await self._change(lambda state: state.go_on(stored.number, list(broken)))
            await trio.to_thread.run_sync(follow_league, self.league.store, self.stored)
        field = self._own_field(ready, ladder)
        setup = replace(self.setup(field), field=last.field, absent=frozenset(last.field).difference(field.bots))
        return field, setup

    def info(self) -> CompetitionInfo:
        return replace(super().info(), name=self.league.title, anchor=None, number=self.stored.number)

    async def open_store(self, folder: Path, until: contextlib.AsyncExitStack) -> None:
        """Start it once its store exists, so that a competition that is playing always has one."""
        await super().open_store(folder, until)
        if (stored := self.stored).state == "waiting":
            ladder = await trio.to_thread.run_sync(self.league.store.snapshot)
            anchor, left_out = (
                ladder.info.anchor,
                [one.current_id for one in self._left_out if one.current_id is not None],
            )
            anchored = [
                (bot, anchor.rating) for bot in stored.field if anchor and ladder.entries[bot].name == anchor.bot
            ]
            await self._change(
                lambda state: state.start(
                    stored.number, stored.field, left_out, next(iter(anchored), None), stored.adds_to
                )
            )
            if self._left_out:
                self.progress(Notice(_left_out_sentence([entrant.name for entrant in self._left_out])))
        if not self.settings.dry_run:
            await trio.to_thread.run_sync(follow_league, self.league.store, self.stored)

    async def conclude(self, plan: Plan | None) -> None:
        def finish() -> None:
            for store in (self.store, self.league.store):
                record_builds(store, self.pool)
            save_leaderboard(self.store)
            withdrawn = of_withdrawn_entrants(self.league.store.entries()).intersection(self.stored.field)
            self.league.change(lambda state: state.finish(self.stored.number, sorted(withdrawn)))
            self.league.refresh_results()

        await super().conclude(plan)
        await trio.to_thread.run_sync(finish)

    def describe(self, plan: Plan) -> str:
        preview = self._preview_of(plan)
        lines = [
            f"{self.stored.title.capitalize()}: {preview.description}",
            f"Entering: {', '.join(preview.entrants)}.",
        ]
        lines += [_left_out_sentence(preview.left_out)] if preview.left_out else []
        if preview.waiting_uploads:
            lines.append(f"{counted(preview.waiting_uploads, 'upload')} in the queue would be judged first.")
        return "\n".join(map(printable, [*lines, *preview.estimate.sentences()]))

    def report(self) -> Report:
        report, oddities = super().report(), find_oddities(self.store.snapshot(), self.store.matches.in_order_of_play())
        return replace(report, text="\n\n".join([report.text, *(printable(str(oddity)) for oddity in oddities)]))

    def admitted_versions(self) -> dict[int, Entry]:
        return _admitted_versions(self.league, self._also_admitted)

    def _enter(self) -> list[int]:
        versions = self.admitted_versions()
        self._left_out = [
            one for one in hopeful_entrants(self.league) if not one.admitted and one.id not in self._also_admitted
        ]
        benchmarks = sum(entry.benchmark for entry in versions.values())
        require_enough(self.stored.kind, len(versions) - benchmarks, benchmarks, self.settings.rules.sides)
        return self.enter(versions)

    def _own_field(self, ready: Field, ladder: Sequence[Entry]) -> Field:
        """Give the bots their ids and names in the competition's own store."""
        named = enumerate(zip(self.stored.field, self.stored.names(ladder), strict=True))
        bots = {place: replace(ready.bots[bot], name=name) for place, (bot, name) in named if bot in ready.bots}
        return Field(bots, ready.conditions)

    def _preview_of(self, plan: Plan) -> Preview:
        first, ladder = plan.first_round, self.league.store.snapshot()
        if first is None:
            raise InputError(f"{self.stored.title.capitalize()} has played its last match.")
        played = self.store.matches.count(first.matches) if first.started else 0
        return Preview(
            estimate(plan, played, ladder, self.pool.size),
            plan.pairing.describe(first),
            list(dict.fromkeys(ladder.entries[bot].name for bot in self.stored.field)),
            [entrant.name for entrant in self._left_out],
            len(awaited_uploads(self.league, self.stored)),
            self.stored.adds_to,
        )

    async def _store_reason(self, error: InputError) -> None:
        stored = self.stored
        reason, detail = (error.reason, error.detail) if isinstance(error, CantPlay) else (str(error), "")
        if stored.state == "playing" and not stored.revealed:  # A name could tell who is still in a knockout.
            reason, detail = "It needs the organiser.", str(error)
        act = LeagueState.fail if stored.state == "waiting" else LeagueState.hold_up
        await self._change(lambda state: act(state, stored.number, self.league.public_text(reason), detail))

    async def _change(self, act: Callable[[LeagueState], LeagueState]) -> None:
        self.stored = (await trio.to_thread.run_sync(self.league.change, act)).competition(self.stored.number)


class Final(LeagueCompetition):
    """A final plays every table, even those of an entrant that is withdrawn meanwhile, in case it is restored."""

    kind = "final"

    @classmethod
    def account(cls, store: Store) -> Account:
        counts = "Only the final's own matches count. They were played on fresh deals."
        return replace(super().account(store), when_finished="Final standings", what_counts=counts)


class LeagueKnockout(LeagueCompetition):
    """A knockout is seeded by the final that is in front, or else by the ladder. Benchmarks stay out."""

    kind = "knockout"

    async def before_entering(self) -> None:
        """Have the ladder rate whoever it hasn't, so that a late upload isn't seeded last."""
        versions = await trio.to_thread.run_sync(self.admitted_versions)
        if await trio.to_thread.run_sync(self._seeded_by, versions) == LADDER:
            matches = min(_MATCHES_TO_SEED, self.league.settings.deals * self.settings.rules.sides)
            wanted = {bot: 0 if entry.benchmark else matches for bot, entry in versions.items()}
            everyday = EverydayPlay(self.pool, self.progress)
            while await everyday.play(self.league, wanted):
                pass
            await everyday.stop_bots()

    def enter(self, versions: Mapping[int, Entry]) -> list[int]:
        if (source := self._seeded_by(versions)) == LADDER:  # Matches with the unadmitted could have been thrown.
            standings, _ = rank(
                self.league.store.snapshot().totals, {bot: entry.name for bot, entry in versions.items()}
            )
        else:
            standings = leaderboard_of(self.league.store, source).standings
        order = {row.bot: at for at, row in enumerate(standings) if row.rated}
        entrants = [bot for bot, entry in versions.items() if not entry.benchmark]
        return sorted(entrants, key=lambda bot: order.get(versions[bot].name, len(standings)))[: self.settings.top]

    def _seeded_by(self, versions: Collection[int]) -> int | str:
        final = in_front(self.league.state().competitions)
        return final.number if final and set(versions) <= set(final.field) else LADDER


class Marking(LeagueCompetition):
    """A marking plays each entrant against each benchmark on the same deals, so that no mark depends on a classmate.

    If the last marking lacks only some of the entrants' versions, such as a late one, this one adds just those to it.
    """

    kind = "marking"

    @classmethod
    def account(cls, store: Store) -> Account:
        method = "Each entrant played each benchmark, and no other entrant, on the same deals."
        return replace(
            super().account(store),
            headline="The entrants were marked against the benchmarks.",
            method=method,
            has_scores=True,
        )

    @classmethod
    def require_needed(cls, league: League, settings: Settings, also_admitted: Collection[int]) -> None:
        _to_mark(league, settings, _admitted_versions(league, also_admitted))

    def enter(self, versions: Mapping[int, Entry]) -> list[int]:
        """Put the benchmarks first, each with enough copies to fill a table, so that every entrant is seated alike."""
        copies, entrants, adds_to, self.settings = _to_mark(self.league, self.settings, versions)
        self.stored = replace(self.stored, adds_to=adds_to)
        return [*copies, *entrants]

    def describe(self, plan: Plan) -> str:
        added = f"\nIt adds these to marking {self.stored.adds_to}. To mark everyone again, pass --all."
        return super().describe(plan) + (added if self.stored.adds_to else "")

    def tables(self, entries: Sequence[Entry]) -> Sequence[Table]:
        first_entrant, copies = sum(entry.benchmark for entry in entries), self.settings.rules.sides - 1
        benchmarks = [range(first, first + copies) for first in range(0, first_entrant, copies)]
        return [(*benchmark, entrant) for entrant in range(first_entrant, len(entries)) for benchmark in benchmarks]

    def setup(self, field: Field) -> RoundSetup:
        return replace(field.setup(), shared_deals=True)

    def report(self) -> Report:
        return Report(scores_table(benchmark_scores(self.store.snapshot())), self.folder)


LEAGUE_KINDS: dict[str, type[LeagueCompetition]] = {kind.kind: kind for kind in (Final, LeagueKnockout, Marking)}


def _to_mark(
    league: League, settings: Settings, versions: Mapping[int, Entry]
) -> tuple[list[int], list[int], int | None, Settings]:
    """Return a marking's benchmarks and entrants, the number of the marking that it adds to, and its settings."""
    copies = [bot for bot, entry in versions.items() if entry.benchmark for _ in range(settings.rules.sides - 1)]
    entrants = [bot for bot, entry in versions.items() if not entry.benchmark]
    competitions = league.state().competitions
    parts = with_earlier_parts(competitions, last_finished(competitions, "marking"))
    marked = {bot for part in parts for bot in part.field if bot not in part.withdrawn}
    lacking = [bot for bot in entrants if bot not in marked]
    if lacking == entrants or not (repeating := _settings_to_add_to(league, settings, parts, copies)):
        return copies, entrants, None, settings
    if not lacking:
        raise Conflict("Everyone is marked already. To replace their marks, ask to mark everyone again (--all).")
    return copies, lacking, parts[-1].number, repeating


def _settings_to_add_to(
    league: League, settings: Settings, parts: Sequence[NumberedCompetition], copies: Sequence[int]
) -> Settings | None:
    """Return the settings that repeat the first of these markings, or None if something else was asked for."""
    first = parts[0]
    with open_competition(league.store, first) as store:
        rounds, benchmarks = store.rounds(), sum(entry.benchmark for entry in store.entries())
    deals = sum(round.deals for round in rounds)
    asked = (settings.deals, settings.duration) in (
        (deals, None),
        (first.request.deals, first.request.duration),
        (league.settings.deals, league.settings.duration),
    )
    if settings.afresh or not asked or list(first.field[:benchmarks]) != copies or rounds[0].limits != settings.limits:
        return None
    # A late student could have read the tiles of a marking that has been public, so its deals aren't used again.
    was_served = bool(league.store.database.query("SELECT 1 FROM server WHERE address IS NOT NULL"))
    is_known = any(
        part.revealed and (was_served or (league.folder / part.listed.folder / PUBLISHED).exists()) for part in parts
    )
    seed = None if is_known or len(rounds) > 1 or rounds[0].pairing != "round-robin" else rounds[0].seed
    return replace(settings, seed=seed, deals=deals, deals_given=True, duration=None, matches=None)


def _admitted_versions(league: League, also_admitted: Collection[int]) -> dict[int, Entry]:
    hopeful = [one for one in hopeful_entrants(league) if one.admitted or one.id in also_admitted]
    return {one.current_id: one.versions[one.current_id] for one in hopeful if one.current_id is not None}


def _roll(hopeful: Sequence[Entrant], also_admitted: Collection[int]) -> Roll:
    benchmarks = [one for one in hopeful if one.current and one.current.benchmark]
    others = [one for one in hopeful if one not in benchmarks]
    admitted = [one.name for one in others if one.admitted or one.id in also_admitted]
    return Roll(admitted, [one.name for one in others if one.name not in admitted], [one.name for one in benchmarks])


def _left_out_sentence(names: Sequence[str]) -> str:
    return f"Left out, as not admitted: {', '.join(names)}."
