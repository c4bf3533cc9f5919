"""A tournament ranks the bots that a user names, by any pairing. A finished one can be extended."""

import contextlib
import math
import shlex
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import trio

from arena.competitions.competition import Competition, Plan, terms_of
from arena.competitions.field import Field, new_field
from arena.competitions.pairing import MoreTables, Terms
from arena.dominoes.match import new_seed
from arena.errors import InputError, suggest
from arena.files import opened_in_thread
from arena.play.preparing import conditions_for
from arena.programs.versions import Bot
from arena.results.rounds import MOST_TABLES, Table, all_tables, fewest_tables
from arena.results.store import Store
from arena.settings import Settings
from arena.text import counted


class Tournament(Competition):
    kind = "tournament"

    async def plan(self) -> Plan:
        settings, terms = self.settings, terms_of(self.settings)
        field = await new_field(settings, self.pool, self.progress, partial(_check_field, settings=settings))
        setup = field.setup()
        if settings.pairing == "knockout":  # The list's order is the seeding.
            setup = replace(setup, field=setup.field[: settings.top])
        playing = [field.bots[bot] for bot in setup.field]
        _check_field(playing, settings)  # Some may have been skipped as broken.
        tables = partial(_round_robin_tables, playing, settings)
        return await self.plan_on_terms(field, terms, setup, tables)


class Extension(Tournament):
    """An extension adds bots or deals to the tournament in its folder, under that tournament's own rules and limits."""

    async def open(self, until: contextlib.AsyncExitStack) -> None:
        assert self.folder
        if not self.settings.bots and not self.settings.deals_given:
            raise InputError("Name the bots to add, or give --deals N for more deals at every table.")
        async with opened_in_thread(partial(Store.open, self.folder)) as store:  # A refusal needn't migrate it.
            await trio.to_thread.run_sync(self._require_extendable, store)
        await super().open(until)

    async def plan(self) -> Plan:
        await trio.to_thread.run_sync(self._require_extendable, self.store)
        so_far = await self.so_far()
        last, first_new = so_far.rounds[-1], len(so_far.entries)
        settings = self.settings_to_go_on(last, so_far)
        field, _ = await self.field_to_go_on(last, so_far, None)
        if settings.bots:
            new = await new_field(settings, self.pool, self.progress, partial(_require_new_names, old=field))
            bots = field.bots | {first_new + number: bot for number, bot in new.bots.items()}
            entries = {first_new + number: entry for number, entry in new.new_entries.items()}
            field = Field(bots, conditions_for(settings, bots.values()), entries)
        deals = settings.deals if settings.deals_given else None
        terms = Terms("extension", settings.seed or new_seed(), last.number + 1, afresh=False, deals=deals)
        return await self.plan_with(field, MoreTables(terms, field.setup()))

    def _require_extendable(self, store: Store) -> None:
        info, folder = store.info(), shlex.quote(str(store.folder))
        if (store.folder / "league.toml").exists():
            raise InputError(f"{store.folder} is a league. Add bots with: arena submit SOURCE --league {folder}")
        if info.kind != self.kind:
            raise InputError(f"{store.folder} holds a {info.kind}, which can't be extended.")
        if any(round.stage for round in store.rounds()):
            raise InputError(f"{store.folder} holds a knockout, which can't be extended.")
        if store.is_unfinished():
            raise InputError(f"{store.folder} isn't finished. Finish it first with: arena resume {folder}")


def require_anchor(settings: Settings, names: Sequence[str]) -> None:
    if settings.anchor and (name := settings.anchor.bot) not in names:
        raise InputError(f"The anchor's bot, {name!r}, isn't playing. {suggest(name, names)}")


def _check_field(bots: Sequence[Bot], settings: Settings) -> None:
    sides = settings.rules.sides
    names = [bot.name for bot in bots]
    if len(bots) < sides:
        have = f"there {'is' if len(bots) == 1 else 'are'} {counted(len(bots), 'bot')}"
        raise InputError(f"This game has {sides} sides, and {have}. Name {sides} or more; a bot may be repeated.")
    if settings.gauntlet is not None and settings.gauntlet not in names:
        raise InputError(
            f"The gauntlet's bot, {settings.gauntlet!r}, isn't playing. {suggest(settings.gauntlet, names)}"
        )
    require_anchor(settings, names)
    if settings.pairing != "round-robin":
        return
    fixed = 0 if settings.gauntlet is None else 1  # A gauntlet's bot sits at every table.
    if settings.max_tables is None and (tables := math.comb(len(bots) - fixed, sides - fixed)) > MOST_TABLES:
        raise InputError(
            f"{len(bots)} bots make {tables:,} tables, which is too many. "
            "Sample them with --max-tables, or use --pairing adaptive."
        )
    if settings.max_tables is not None and settings.max_tables < (fewest := fewest_tables(len(bots), sides)):
        raise InputError(
            f"--max-tables {settings.max_tables} can't link {len(bots)} bots in one ranking. Give {fewest} or more."
        )


def _round_robin_tables(playing: Sequence[Bot], settings: Settings) -> list[Table]:
    gauntlet = None if settings.gauntlet is None else [bot.name for bot in playing].index(settings.gauntlet)
    if settings.max_tables is None:
        tables = all_tables(len(playing), settings.rules.sides, gauntlet)
    else:
        from arena.results.sampling import sample_tables

        tables = sample_tables(len(playing), settings.rules.sides, settings.max_tables, gauntlet)
    return tables


def _require_new_names(bots: Sequence[Bot], old: Field) -> None:
    playing = {bot.name for bot in old.bots.values()}
    for bot in bots:
        if bot.name in playing:
            raise InputError(f"{bot.name} is already in the tournament. Give the new one another name, as in NAME=BOT.")
