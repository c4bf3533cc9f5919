"""Checks a folder, a site, a server or an exported file. Each returns sentences on what was and wasn't checked."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from arena.errors import InputError
from arena.pairing.round import seed_hash
from arena.records.exported import Mismatch
from arena.records.sequence import SequenceCheck
from arena.storage.database import DATABASE
from arena.storage.export import Exporter
from arena.storage.results import ExportSource, SiteSource, is_url
from arena.storage.results.server import ServerSource
from arena.storage.schedule_file import MOST_BOTS, SCHEDULE
from arena.storage.snapshot import Snapshot
from arena.storage.store import Store
from arena.verification import folder_checks, report, round_checks
from arena.verification.leaderboard_files import CSV, JSON, LeaderboardFiles
from arena.verification.match_checks import ScheduleCheck


def verify(place: str | Path) -> list[str]:
    """Raises Mismatch at the first thing that is wrong."""
    if is_url(place):
        return _verify_site(ServerSource(str(place)))
    if not (path := Path(place)).exists():
        raise InputError(f"{path} doesn't exist. Give a tournament's folder, a site, or a file from `arena export`.")
    if not path.is_dir():
        return _verify_file(path)
    said = _verify_folder(path) if (path / DATABASE).exists() else []
    said += _verify_site(SiteSource(path)) if (path / SCHEDULE).exists() else []
    if not said:
        raise InputError(f"{path} is neither a tournament's folder nor a site: it has no {DATABASE} or {SCHEDULE}.")
    return said


def _verify_file(path: Path) -> list[str]:
    check = SequenceCheck()
    for record in ExportSource(path).matches():
        check.add(record)
    if not check.count:
        raise InputError(f"{path} holds no matches.")
    gaps = [f"Its numbering skips {report.matches(check.gaps)}, as that of an unfinished run may."] * bool(check.gaps)
    unchecked = "Not checked: the deals, the schedule and the standings. For those, verify the folder or the site."
    return [report.replayed(check.count), *gaps, unchecked, report.UNPROVABLE]


def _verify_site(site: SiteSource) -> list[str]:
    schedule = site.schedule
    files = LeaderboardFiles.read(site, required=(JSON, CSV))
    rounds, entries = [listed.plan() for listed in schedule.rounds], [bot.entry() for bot in schedule.bots]
    # A round is finished or cancelled before the next begins, so only the last can have matches still to play.
    check = ScheduleCheck(
        schedule.rules, entries, rounds, [plan for plan in rounds if plan.seed or plan is not rounds[-1]]
    )
    for record in site.published_matches():
        check.add(record)
    snapshot = Snapshot(schedule.info(), rounds, entries, check.finish(), schedule.history, schedule.more_to_come)
    if len(snapshot.field) > MOST_BOTS:
        raise InputError(f"{site.path} has more than the limit of {MOST_BOTS:,} bots.")
    if (lone := snapshot.outcomes.match[~snapshot.outcomes.in_whole_deal()]).size:
        raise Mismatch(f"Another match of match {lone[0]}'s deal is missing. A site has whole deals only.")
    for listed, plan in zip(schedule.rounds, rounds, strict=True):
        if (played := snapshot.played(plan)) != listed.played:
            raise Mismatch(f"Round {plan.number} should have {report.matches(listed.played)}, not {played:,}.")
        if snapshot.is_complete(plan) and not plan.seed:
            raise Mismatch(f"Round {plan.number} is complete, but its seed is withheld.")
    said = _verify_rounds(snapshot, [listed.seed_sha256 for listed in schedule.rounds], schedule.ids())
    said.append(f"Not checked: the pages and badges. Read the standings with: arena show {site.path}")
    return said + files.check(snapshot, first_release=not schedule.kind and not _has_commitments(snapshot))


def _verify_folder(folder: Path) -> list[str]:
    # First, so that a run under way can only make them older than the matches.
    files = LeaderboardFiles.read(SiteSource(folder))
    with Store.open(folder) as store:
        folder_checks.check_database(store)
        stored = Snapshot.take(store)
        round_checks.check_rounds(stored.info.rules, stored.entries, stored.rounds)
        current = JSON in files.texts and not folder_checks.is_outdated(files, stored)
        whole = stored.rounds if current and files.claim.get("complete") else stored.rounds[:-1]
        check = ScheduleCheck(stored.info.rules, stored.entries, stored.rounds, whole)
        exporter = Exporter.of(store)
        for number in stored.outcomes.match.tolist():
            check.add(exporter.export(store.matches.record(number)))
        snapshot = replace(stored, outcomes=check.finish())
        folder_checks.check_summaries(store, stored.outcomes, snapshot.outcomes)
    said = _verify_rounds(snapshot, [seed_hash(plan.seed) for plan in snapshot.rounds], range(len(snapshot.entries)))
    if snapshot.league:
        said.append(folder_checks.check_versions(folder, snapshot.entries))
    if not current:
        where = f" in {', '.join(files.texts)}" if files.texts else ""
        return [*said, f"Not checked: the standings{where}, because no {JSON} has been written since the last match."]
    # league.toml may give a league a new name at any time.
    return said + files.check(snapshot, not _has_commitments(snapshot), ignored=["name"] if snapshot.league else [])


def _verify_rounds(snapshot: Snapshot, seed_hashes: Sequence[str], ids: Sequence[int]) -> list[str]:
    round_checks.check_commitments(snapshot, seed_hashes, ids)
    round_checks.check_uncommitted_rounds(snapshot)
    round_checks.check_knockouts(snapshot)
    return report.describe(snapshot, seed_hashes)


def _has_commitments(snapshot: Snapshot) -> bool:
    return any(plan.commitment for plan in snapshot.rounds)
