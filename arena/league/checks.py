"""A check judges a bot as a submission would, and enters nothing. With an opponent, it goes on to play a trial.

A served league keeps each entrant's last few in checks/ID/, with the source in version/ and any matches in results/.
So an entrant can watch a trial, and then edit or submit exactly those files.
"""

import contextlib
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import trio

from arena.errors import InputError
from arena.files import ScratchFolder, opened_in_thread, remove_folder
from arena.league.deadlines import NotAllowed, now, require_may_check, stored_time, trial_seconds_left
from arena.league.disk import clear_after_check
from arena.league.entrants import Entrant, get_entrant
from arena.league.folder import CHECKS, League, open_league, read_league
from arena.league.judging import check_version, copy_submitted, intact_twin
from arena.league.readiness import ready_versions
from arena.league.submissions import ReportText, Submission, TrialScore, add_worker_time
from arena.league.trial import GoOn, Trial
from arena.play.pool import Loan, Pool
from arena.programs.versions import SOURCE, Bot
from arena.progress import Notice, OnProgress, ignore
from arena.settings import Settings

TakeTurn = Callable[[], Awaitable[None]]  # A trial calls it between its rounds, and waits there for others.
_VERSION, _RESULTS = "version", "results"


def kept_source(league: League, check: int) -> Path:
    return league.folder / CHECKS / str(check) / _VERSION / SOURCE


def kept_results(league: League, check: int) -> Path:
    return league.folder / CHECKS / str(check) / _RESULTS


def opponents_for(league: League, entrant: Entrant) -> dict[str, int]:
    """Return the bots that the entrant may try its own against, by name: benchmarks, its own, and then rivals'."""
    willing = {bot: entry for bot, entry in league.current().items() if entry.browser_play or bot == entrant.current_id}
    order = sorted(willing, key=lambda bot: (not willing[bot].benchmark, bot != entrant.current_id))
    return {willing[bot].name: bot for bot in order}


def find_opponent(league: League, name: str, asking: int | None) -> int:
    """Return the bot id of that entrant's current version, or raise InputError if `asking` can't play it."""
    opponent = get_entrant(league, name)
    if opponent.current is None or opponent.current_id is None or opponent.withdrawn:
        raise InputError(f"{opponent.name} has no bot in play, so choose another opponent.")
    if not opponent.current.browser_play and asking not in (None, opponent.id):
        raise NotAllowed(f"{opponent.name} stays out of others' trials, so choose another opponent.")
    return opponent.current_id


async def check_upload(
    league: League, check: Submission, source: str, pool: Pool, progress: OnProgress, take_turn: TakeTurn
) -> Submission:
    """Return an entrant's stored check, decided. Its time on a worker is charged however it ends."""
    folder, loan, charged = league.folder / CHECKS / str(check.id), Loan(pool), 0.0

    async def charge(score: TrialScore | None = None) -> None:
        nonlocal charged
        seconds, charged = loan.seconds - charged, loan.seconds
        await trio.to_thread.run_sync(add_worker_time, league.store, check.id, seconds, score)

    async def go_on(score: TrialScore, is_wanted: bool) -> bool:
        await charge(score)
        if is_wanted and not await trio.to_thread.run_sync(trial_seconds_left, league, check.entrant):
            report(Notice("The trial ends here, because your time for checks and trials is used up for now."))
            return False
        if is_wanted:
            await take_turn()
        return is_wanted

    def begin() -> Entrant:
        remove_folder(folder)  # A trial that was interrupted starts again, with fresh deals.
        require_may_check(league, entrant := get_entrant(league, check.entrant))
        folder.parent.mkdir(mode=0o700, exist_ok=True)
        folder.mkdir()
        return entrant

    text = ReportText(progress)
    report, entrant = text.add, await trio.to_thread.run_sync(begin)
    try:
        return text.added_to(await _check(league, league, check, entrant, source, folder, loan, report, go_on))
    finally:
        with trio.CancelScope(shield=True):
            await charge()
            await trio.to_thread.run_sync(clear_after_check, league, entrant.id, folder / _VERSION)


async def check_for_league(
    folder: Path,
    settings: Settings,
    source: str,
    against: str | None,
    deals: int | None,
    pool: Pool,
    progress: OnProgress,
) -> Submission:
    """Check a source in an empty league with the same settings, so that nothing in `folder` changes."""

    async def go_on(score: TrialScore, is_wanted: bool) -> bool:
        return is_wanted

    check = Submission(arrived=stored_time(now()), kind="check", deals=deals)
    async with contextlib.AsyncExitStack() as stack:
        scratch = stack.enter_context(ScratchFolder())
        empty = real = await stack.enter_async_context(opened_in_thread(partial(open_league, scratch, settings)))
        if against is not None:  # Whoever has the league's folder has its bots too, so none of them can stay out.
            real = await stack.enter_async_context(opened_in_thread(partial(read_league, folder)))
            check = replace(check, against=await trio.to_thread.run_sync(find_opponent, real, against, None))
        empty = replace(empty, stands_in_for=folder)
        return await _check(empty, real, check, None, source, scratch, Loan(pool), progress, go_on)


async def _check(
    league: League,
    opponents: League,
    check: Submission,
    entrant: Entrant | None,
    source: str,
    folder: Path,
    loan: Loan,
    progress: OnProgress,
    go_on: GoOn,
) -> Submission:
    try:
        version = await trio.to_thread.run_sync(copy_submitted, league, source, folder / _VERSION)
    except InputError as error:
        return check.with_bad_source(error)
    bot = Bot.of(version, entrant.name if entrant else None)
    twin = None if check.against is None else await trio.to_thread.run_sync(intact_twin, league, entrant, version)
    with loan.keeping():  # Someone is waiting for the answer, so the check waits for a worker only once.
        if twin is not None and (accepted := await _ready(league, twin, loan)):
            bot = accepted  # It passed its check when it was accepted, and needn't be built again.
        elif refusal := await check_version(league, entrant, bot, check.id, loan, progress):
            return check.decided("refused", refusal)
        if check.against is None:
            return check.decided("passed", f"{bot.name} passed every check. It hasn't been entered.")
        opponent = await _ready(opponents, check.against, loan)
    if not opponent:
        return check.decided(
            "passed", f"{bot.name} passed every check, but its opponent doesn't start. Choose another."
        )
    trial = Trial(league, (bot, opponent), check.deals, folder / _RESULTS, loan, progress, go_on)
    report = await trial.start()
    return replace(check.decided("passed", report.text), score=trial.score)


async def _ready(league: League, bot: int, loan: Loan) -> Bot | None:
    """Return a stored version if it starts. Why it doesn't is for its owner alone."""
    entry = (await trio.to_thread.run_sync(league.store.entries))[bot]
    field, _ = await ready_versions(league, {bot: entry}, league.conditions(), loan, ignore)
    return field.bots.get(bot)
