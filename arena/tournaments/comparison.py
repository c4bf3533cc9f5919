"""A tournament of two bots that stops once it is clear whether the first is stronger."""

from collections.abc import Mapping
from pathlib import Path

import trio

from arena.execution.pool import Pool
from arena.pairing.sequential import SequentialPairing
from arena.programs.bot import Bot
from arena.progress import OnProgress
from arena.runtime.sandbox.bubblewrap import Sandbox
from arena.settings.comparison import Question
from arena.settings.tournament import Settings
from arena.storage.comparisons import put_bounds, put_result, read_bounds, read_result
from arena.storage.rows import EventInfo
from arena.storage.store import Store, require_unused
from arena.tournaments.field import new_field, stored_field
from arena.tournaments.runner import Runner
from arena.tournaments.tournament import ReadyTournament, first_round, new_store, store_for_play
from arena.tournaments.variants import with_copies


async def prepare_comparison(settings: Settings, pool: Pool, report: OnProgress) -> ReadyTournament:
    """Of its two bots, the old one takes every side but one."""
    if settings.out:
        require_unused(settings.out)
    field = with_copies(await new_field(settings, pool, report), [1] * (settings.rules.sides - 2))
    return ReadyTournament(settings, field, first_round(field, settings, None))


async def play_comparison(question: Question, ready: ReadyTournament, pool: Pool, report: OnProgress) -> Path:
    """Returns its folder, which then holds the result."""
    settings = ready.settings
    info = EventInfo(
        "comparison", settings.name or "Dominoes comparison", settings.rules, question.format, settings.anchor
    )
    async with new_store(ready, info, report, lambda store: put_bounds(store, question.elo0, question.elo1)) as store:
        await _play(store, ready.field.bots, ready.field.sandbox, pool, report)
    return store.folder


async def resume_comparison(folder: Path, allow_changed: bool, pool: Pool, report: OnProgress) -> None:
    async with store_for_play(folder, report) as store:
        (plan,) = store.rounds()
        if not store.is_complete(plan):
            field = await stored_field(store, plan, allow_changed, pool, report)
            await _play(store, field.bots, field.sandbox, pool, report)
        elif read_result(store) is None:  # It was stopped between its last match and its verdict.
            await _play(store, {}, None, pool, report)


async def _play(store: Store, bots: Mapping[int, Bot], sandbox: Sandbox | None, pool: Pool, report: OnProgress) -> None:
    (plan,) = store.rounds()
    pairing = SequentialPairing(plan, store.info().rules, *read_bounds(store))
    await trio.to_thread.run_sync(lambda: pairing.add_matches(list(store.matches.records())))
    await Runner(store, pool, report).play(pairing, bots, sandbox)
    assert pairing.test.result
    await trio.to_thread.run_sync(put_result, store, plan, pairing.test.result)
