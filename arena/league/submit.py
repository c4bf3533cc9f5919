"""From a submission to an entrant's current version: copy, repair, build, check, and only then accept."""

import contextlib
from dataclasses import replace

import trio

from arena.errors import InputError
from arena.execution.pool import Pool
from arena.league.acceptance import accept, identify, is_intact, same_version
from arena.league.admission import NotAdmitted, why_late
from arena.league.folder import League
from arena.league.report import ReportText
from arena.league.request import Outcome, Request
from arena.league.versions import IncomingVersion, check_version, receive_version
from arena.progress import OnProgress, ProgressEvent


async def submit_as_organiser(league: League, request: Request, pool: Pool, report: OnProgress) -> Outcome:
    """Here `request.late` only allows it to be late. The daily limit doesn't apply."""
    reason = await trio.to_thread.run_sync(why_late, league, request.arrived)
    if reason and not request.late:
        raise NotAdmitted(f"{reason} To make an exception, which is recorded, pass --late.")
    return await submit(league, replace(request, late=bool(reason), ends_withdrawal=True), pool, report)


async def submit(league: League, request: Request, pool: Pool, report: OnProgress) -> Outcome:
    """The caller has judged its time. Whatever is wrong with the bot is an outcome, and not an error."""
    checks = ReportText()

    def keep_and_report(event: ProgressEvent) -> None:
        checks.add(event)
        report(event)

    async with contextlib.AsyncExitStack() as stack:
        try:
            incoming = await stack.enter_async_context(receive_version(league, request.source))
        except InputError as error:
            return refused_source(error)
        outcome = await _judge(league, request, incoming, pool, keep_and_report)
    return replace(outcome, checks=checks.text)


def refused_source(error: InputError) -> Outcome:
    return Outcome("refused", f"The submission is refused. {error}", bad_source=True)


async def _judge(
    league: League, request: Request, incoming: IncomingVersion, pool: Pool, report: OnProgress
) -> Outcome:
    name, entrant = await trio.to_thread.run_sync(identify, league, request, incoming)
    known = same_version(entrant, incoming)
    stored = entrant.versions[known] if entrant and known is not None else None
    if stored and not await trio.to_thread.run_sync(is_intact, league, stored):
        stored = None
    if stored and stored.version == request.seen_before:
        return Outcome("unchanged", "Unchanged since the last import.", stored)
    if request.dry_run:
        return Outcome("unchanged" if entrant and stored and known == entrant.current_id else "passed", "")
    must_check = request.check_only or not stored
    try:
        if must_check and not await check_version(league, incoming, name, pool, report):
            return Outcome(
                "refused", f"The submission is refused, because {name} failed a check. The league is unchanged."
            )
    except InputError as error:
        return refused_source(error)
    if request.check_only:
        return Outcome("passed", f"{name} passed every check. It hasn't been entered.")
    return await trio.to_thread.run_sync(accept, league, request, incoming, must_check)
