"""Adding bots or deals to a finished tournament."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import trio

from arena.errors import InputError
from arena.execution.pool import Pool
from arena.pairing.extension import Extension
from arena.pairing.round import new_seed
from arena.pairing.series import SeriesStart, SeriesTerms
from arena.programs.bot import Bot
from arena.progress import OnProgress
from arena.runtime.sandbox.hidden_paths import sandbox_for
from arena.settings.tournament import Settings
from arena.storage.series import put_series
from arena.storage.store import Store
from arena.tournaments.field import Field, new_field, stored_field
from arena.tournaments.runner import Runner
from arena.tournaments.series import model_of, play_series
from arena.tournaments.tournament import store_for_play


async def extend_tournament(folder: Path, settings: Settings, pool: Pool, report: OnProgress) -> None:
    """Of `settings`, only the bots, their variables, the deals if given, and the seed are used."""
    if not settings.bots and not settings.deals_given:
        raise InputError("Name the bots to add, or give --deals N for more deals at every table.")
    with Store.open(folder) as store:  # A refusal needn't migrate it.
        _require_extendable(store)
    async with store_for_play(folder, report) as store:
        _require_extendable(store)
        last, rules = store.rounds()[-1], store.info().rules
        old = await stored_field(store, last, False, pool, report)
        new = Field([], {}, None)
        if settings.bots:
            settings = replace(settings, rules=rules, limits=last.limits, sandbox=last.sandbox, out=folder)
            new = await new_field(settings, pool, report, lambda bots: _require_new_names(bots, old))
        bots = old.bots | {len(old.entries) + bot: new.bots[bot] for bot in new.bots}
        deals = settings.deals if settings.deals_given else None
        terms = SeriesTerms("extension", settings.seed or new_seed(), last.number + 1, afresh=False, deals=deals)
        model = replace(model_of(last), field=tuple(bots))

        def begin() -> None:
            first = Extension(SeriesStart(terms, model, store.rounds(), rules.sides)).next_round()
            assert first
            with store.database.transaction():
                for number, entry in enumerate(new.entries, len(old.entries)):
                    store.put_entry(number, entry)
                store.begin_round(first)
                put_series(store, terms)

        await trio.to_thread.run_sync(begin)
        sandbox = sandbox_for(bots.values(), folder) if last.sandbox else None
        await play_series(terms, model, Runner(store, pool, report), bots, sandbox, tuple)


def _require_extendable(store: Store) -> None:
    kind, rounds, folder = store.info().kind, store.rounds(), shlex.quote(str(store.folder))
    if kind == "league":
        raise InputError(f"{store.folder} is a league. Add bots with: arena submit SOURCE --league {folder}")
    if kind != "tournament" or any(plan.stage for plan in rounds):
        raise InputError(
            f"{store.folder} holds a {'knockout' if kind == 'tournament' else kind}, which can't be extended."
        )
    if store.more_to_come() or not store.is_complete(rounds[-1]):
        raise InputError(f"{store.folder} isn't finished. Finish it first with: arena resume {folder}")


def _require_new_names(bots: Sequence[Bot], old: Field) -> None:
    playing = {bot.name for bot in old.bots.values()}
    for bot in bots:
        if bot.name in playing:
            raise InputError(f"{bot.name} is already in the tournament. Give the new one another name, as in NAME=BOT.")
