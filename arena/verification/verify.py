"""Checks a folder, a site or an exported file. Each returns sentences on what was and wasn't checked."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

from arena.errors import InputError
from arena.pairing.round import Round, seed_hash
from arena.records.exported import Mismatch, read_as
from arena.records.sequence import SequenceCheck
from arena.storage.database import DATABASE
from arena.storage.export import Exporter
from arena.storage.results.reading import read_matches
from arena.storage.rows import EventInfo
from arena.storage.schedule_file import RECORDS, SCHEDULE, Schedule
from arena.storage.snapshot import Snapshot
from arena.storage.store import Store
from arena.text import counted
from arena.verification import leaderboard_files
from arena.verification.match_checks import ScheduleCheck


def verify(path: Path) -> list[str]:
    """Raises Mismatch at the first thing that is wrong."""
    if not path.exists():
        raise InputError(f"{path} doesn't exist. Give a tournament's folder, a site, or a file from `arena export`.")
    if not path.is_dir():
        return _verify_file(path)
    reports = [
        check(path) for name, check in ((DATABASE, _verify_folder), (SCHEDULE, _verify_site)) if (path / name).exists()
    ]
    if not reports:
        raise InputError(f"{path} is neither a tournament's folder nor a site: it has no {DATABASE} or {SCHEDULE}.")
    return [sentence for report in reports for sentence in report]


def _verify_file(path: Path) -> list[str]:
    check = SequenceCheck()
    for record in read_matches(path.open("rb"), str(path)):
        check.add(record)
    if not check.count:
        raise InputError(f"{path} holds no matches.")
    gaps = [f"Its numbering skips {_matches(check.gaps)}, as that of an unfinished run may."] if check.gaps else []
    unchecked = "Not checked: the deals, the schedule and the standings. For those, verify the folder or the site."
    return [_replayed(check.count), *gaps, unchecked]


def _verify_site(site: Path) -> list[str]:
    for name in (RECORDS, "leaderboard.json", "leaderboard.csv"):
        if not (site / name).is_file():
            raise InputError(f"The site {site} lacks its {name}.")
    schedule = read_as(Schedule, (site / SCHEDULE).read_bytes(), str(site / SCHEDULE))
    claim = _read_claim(site)
    rounds, entries = [listed.plan() for listed in schedule.rounds], [bot.entry() for bot in schedule.bots]
    check = ScheduleCheck(schedule.rules, entries, rounds, whole=[plan for plan in rounds if plan.seed])
    for record in read_matches((site / RECORDS).open("rb"), str(site / RECORDS)):
        check.add(record)
    snapshot = Snapshot(
        EventInfo("league" if schedule.league else "tournament", schedule.name, schedule.rules),
        rounds,
        entries,
        check.finish(),
    )
    report = [_replayed(len(snapshot.outcomes.match))]
    for listed, plan in zip(schedule.rounds, rounds, strict=True):
        if snapshot.played(plan) != listed.played:
            raise Mismatch(f"Round {plan.number} should have {_matches(listed.played)}, not {snapshot.played(plan):,}.")
        if snapshot.is_complete(plan) and not plan.seed:
            raise Mismatch(f"Round {plan.number} is complete, but its seed is withheld.")
        report.append(_round_report(snapshot, plan, listed.seed_sha256))
    return [*report, _check_standings(site, claim, snapshot)]


def _verify_folder(folder: Path) -> list[str]:
    claim = _read_claim(folder)  # First, so that a run under way can only make it older than the matches.
    with Store.open(folder) as store:
        stored = Snapshot.take(store)
        if claim and _is_outdated(claim, stored):
            claim = None
        whole = stored.rounds if claim and claim.get("complete") else stored.rounds[:-1]
        check = ScheduleCheck(stored.info.rules, stored.entries, stored.rounds, whole)
        exporter = Exporter.of(store)
        for number in stored.outcomes.match.tolist():
            check.add(exporter.export(store.matches.record(number)))
    snapshot = replace(stored, outcomes=check.finish())
    if (wrong := stored.outcomes.match[(stored.outcomes.sides != snapshot.outcomes.sides).any(axis=1)]).size:
        raise Mismatch(f"Match {wrong[0]}: its stored summary doesn't follow from its moves and faults.")
    rounds = [_round_report(snapshot, plan, seed_hash(plan.seed)) for plan in snapshot.rounds]
    return [_replayed(len(snapshot.outcomes.match)), *rounds, _check_standings(folder, claim, snapshot)]


def _is_outdated(claim: dict[str, Any], stored: Snapshot) -> bool:
    """A folder's leaderboard is written when play stops, so later play leaves it behind."""
    matches = claim.get("matches")
    if claim.get("complete") is False and isinstance(matches, int) and matches < len(stored.counted().match):
        return True
    latest = len(stored.rounds)
    moments = range(latest, -1, -1) if stored.league else ()
    fitting = (
        rounds
        for rounds in moments
        if not leaderboard_files.difference(claim, stored.after(rounds).leaderboard(_method_of(claim)))
    )
    return next(fitting, latest) < latest


def _method_of(claim: dict[str, Any]) -> int:
    return 2 if "rating_method" in claim else 1


def _check_standings(folder: Path, claim: dict[str, Any] | None, snapshot: Snapshot) -> str:
    if claim is None:
        return "Not checked: the standings, because no leaderboard.json has been written since the last match."
    board = snapshot.leaderboard(_method_of(claim))
    leaderboard_files.check_json(claim, board)
    if (folder / "leaderboard.csv").exists():
        leaderboard_files.check_csv(folder / "leaderboard.csv", board)
    return "The standings follow from the matches."


def _round_report(snapshot: Snapshot, plan: Round, digest: str) -> str:
    title = f"Round {plan.number}" if snapshot.league else "The schedule"
    tables = f"{len(plan.tables):,} of {counted(math.comb(len(plan.field), plan.sides), 'possible table')}"
    if snapshot.is_complete(plan):
        state = f"is whole: {_matches(len(plan.matches))} at {tables}"
    else:
        state = f"is unfinished, so not checked for missing matches: {snapshot.played(plan):,} of {len(plan.matches):,}"
    deals = "Its deals come from the seed" if plan.seed else "Not checked: its deals, which come from a secret seed"
    return f"{title} {state}. {deals} with SHA-256 {digest}."


def _read_claim(folder: Path) -> dict[str, Any] | None:
    path = folder / "leaderboard.json"
    return read_as(dict[str, Any], path.read_bytes(), str(path)) if path.exists() else None


def _replayed(count: int) -> str:
    return f"Replayed {_matches(count)}: every move, score and rank follows the rules."


def _matches(count: int) -> str:
    return counted(count, "match", "matches")
