"""`verify` checks a folder, a site, a server or an exported file.

Every match is replayed. Where there is a schedule, verify_schedule.py checks the matches against it, and
verify_leaderboard.py checks the standings. verify_report.py words what was and wasn't checked.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from arena.dominoes.exported import Mismatch
from arena.dominoes.replay import SequenceCheck
from arena.errors import InputError
from arena.programs.versions import SOURCE, altered
from arena.results import format_1
from arena.results.database import DATABASE, damaged
from arena.results.export import Exporter
from arena.results.formatting import as_markdown
from arena.results.http import is_url
from arena.results.outcomes import Outcomes
from arena.results.readers import ExportReader, ServerReader, SiteReader
from arena.results.rounds import MOST_BOTS, Round
from arena.results.schedule import SCHEDULE
from arena.results.snapshot import Snapshot
from arena.results.store import Entry, Store
from arena.results.verify_leaderboard import CSV, JSON, LeaderboardFiles, is_outdated
from arena.results.verify_report import UNPROVABLE, describe_checks, replayed
from arena.results.verify_schedule import ScheduleCheck, check_commitments, check_knockouts, check_rounds
from arena.text import counted


def verify(place: str | Path) -> list[str]:
    """Return sentences on what was and wasn't checked. Raise Mismatch at the first thing that is wrong."""
    if is_url(place):
        return _verify_site(ServerReader(str(place)))
    if not (path := Path(place)).exists():
        raise InputError(f"{path} doesn't exist. Give a tournament's folder, a site, or a file from `arena export`.")
    if not path.is_dir():
        return _verify_file(path)
    said = _verify_folder(path) if (path / DATABASE).exists() else []
    said += _verify_site(SiteReader(path)) if (path / SCHEDULE).exists() else []
    if not said:
        raise InputError(f"{path} is neither a tournament's folder nor a site: it has no {DATABASE} or {SCHEDULE}.")
    return said


def check_database(store: Store) -> None:
    ((verdict,),) = store.database.query("PRAGMA integrity_check(1)")
    if verdict != "ok":
        raise damaged(store.database.path, verdict.splitlines()[-1])


def check_summaries(stored: Outcomes, replayed: Outcomes) -> None:
    """Check the stored outcomes, because standings and lists of matches are made from them and never from the moves."""
    if (wrong := stored.match[(stored.sides != replayed.sides).any(axis=1)]).size:
        raise Mismatch(f"Match {wrong[0]}: its stored summary doesn't follow from its moves and faults.")


def check_versions(folder: Path, entries: Sequence[Entry]) -> str:
    """Check the entrants' files against their hashes. A league's results may be passed on without those files."""
    if not (versions := folder / "versions").is_dir():
        return "Not checked: the entrants' files, because the folder has no versions/."
    for entry in entries:
        version, title = folder / entry.source, f"Version {entry.version} of {entry.name}"
        if version.parent != versions or not (version / SOURCE).is_dir():
            raise Mismatch(f"{title} is missing from {versions}.")
        if problem := altered(version, entry.sha256):
            raise Mismatch(f"{title} was altered. {problem}")
    return f"The files of {counted(len(entries), 'stored version')} fit their hashes."


def _verify_file(path: Path) -> list[str]:
    check = SequenceCheck()
    for record in ExportReader(path).matches():
        check.add(record)
    if not check.count:
        raise InputError(f"{path} holds no matches.")
    said = [replayed(check.count)]
    if check.gaps:
        said.append(f"Its numbering skips {counted(check.gaps, 'match', 'matches')}, as that of an unfinished run may.")
    unchecked = "Not checked: the deals, the schedule and the standings. For those, verify the folder or the site."
    return [*said, unchecked, UNPROVABLE]


def _verify_site(site: SiteReader) -> list[str]:
    schedule = site.schedule
    files = LeaderboardFiles.read(site, required=(JSON, CSV))
    for listed in schedule.rounds:
        listed.check_seed()
    rounds, entries = list[Round](schedule.rounds), [bot.entry() for bot in schedule.bots]
    # A round is finished or cancelled before the next begins, so only the last can have matches still to play.
    check = ScheduleCheck(
        schedule.rules, entries, rounds, [round for round in rounds if round.seed or round is not rounds[-1]]
    )
    for record in site.published_matches():
        check.add(record)
    snapshot = Snapshot(schedule.info(), rounds, entries, check.finish(), schedule.history, schedule.more_to_come)
    if len(snapshot.field) > MOST_BOTS:
        raise InputError(f"{site.path} has more than the limit of {MOST_BOTS:,} bots.")
    if (lone := snapshot.outcomes.match[~snapshot.outcomes.in_whole_deal()]).size:
        raise Mismatch(f"Another match of match {lone[0]}'s deal is missing. A site has whole deals only.")
    for round in schedule.rounds:
        if (played := snapshot.played(round)) != round.played:
            raise Mismatch(
                f"Round {round.number} should have {counted(round.played, 'match', 'matches')}, not {played:,}."
            )
        if snapshot.is_complete(round) and not round.seed:
            raise Mismatch(f"Round {round.number} is complete, but its seed is withheld.")
    said = _verify_rounds(snapshot, [listed.seed_sha256 for listed in schedule.rounds], schedule.ids())
    said.append(f"Not checked: the pages and badges. Read the standings with: arena show {site.path}")
    return said + files.check(snapshot, first_release=not schedule.kind and not _has_commitments(snapshot))


def _verify_folder(folder: Path) -> list[str]:
    # The files are read first, so that a run under way can only make them older than the matches.
    files = LeaderboardFiles.read(SiteReader(folder))
    with Store.open(folder) as store:
        check_database(store)
        stored = store.snapshot()
        check_rounds(stored.info.rules, stored.entries, stored.rounds)
        current = JSON in files.texts and not is_outdated(files, stored)
        whole = stored.rounds if current and files.claim.get("complete") else stored.rounds[:-1]
        check = ScheduleCheck(stored.info.rules, stored.entries, stored.rounds, whole)
        exporter = Exporter.of(store)
        for number in stored.outcomes.match.tolist():
            check.add(exporter.export(store.matches.record(number)))
        snapshot = replace(stored, outcomes=check.finish())
        check_summaries(stored.outcomes, snapshot.outcomes)
    said = _verify_rounds(snapshot, [round.seed_hash for round in snapshot.rounds], range(len(snapshot.entries)))
    if snapshot.league:
        said.append(check_versions(folder, snapshot.entries))
    page = folder / "leaderboard.md"
    if page.exists() and page.read_text(errors="replace").split() != as_markdown(snapshot.leaderboard()).split():
        said.append(f"Not checked: leaderboard.md, which isn't what `arena show {folder} --format md` gives now.")
    if not current:
        where = f" in {', '.join(files.texts)}" if files.texts else ""
        return [*said, f"Not checked: the standings{where}, because no {JSON} has been written since the last match."]
    # league.toml may give a league a new name at any time.
    return said + files.check(snapshot, not _has_commitments(snapshot), ignored=["name"] if snapshot.league else [])


def _verify_rounds(snapshot: Snapshot, seed_hashes: Sequence[str], ids: Sequence[int]) -> list[str]:
    check_commitments(snapshot, seed_hashes, ids)
    format_1.check_uncommitted_rounds(snapshot)
    check_knockouts(snapshot)
    return describe_checks(snapshot, seed_hashes)


def _has_commitments(snapshot: Snapshot) -> bool:
    return any(round.commitment for round in snapshot.rounds)
