"""`verify` checks a folder, a site, a server or an exported file.

Every match is replayed. Where there is a schedule, verify_schedule.py checks the matches against it, and
verify_leaderboard.py checks the standings. Each of a league's finished competitions is checked as its ladder is.
verify_report.py words what was and wasn't checked.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from arena.dominoes.exported import Mismatch
from arena.dominoes.replay import SequenceCheck
from arena.errors import InputError
from arena.programs.versions import SOURCE, altered
from arena.results import format_1
from arena.results.database import DATABASE, damaged
from arena.results.export import Exporter
from arena.results.formatting import as_markdown
from arena.results.http import is_url
from arena.results.league_results import open_competition, read_competitions, with_bracket
from arena.results.numbered import ListedCompetition, in_front, last_finished
from arena.results.outcomes import Outcomes
from arena.results.readers import ExportReader, MissingFile, ServerReader, SiteReader
from arena.results.rounds import MOST_BOTS, Round
from arena.results.schedule import LADDER_JSON, SCHEDULE
from arena.results.snapshot import Snapshot
from arena.results.store import Entry, Store
from arena.results.verify_leaderboard import CSV, JSON, LeaderboardFiles, is_outdated
from arena.results.verify_report import UNPROVABLE, describe_checks, describe_unchecked, replayed
from arena.results.verify_schedule import ScheduleCheck, check_commitments, check_knockouts, check_rounds
from arena.text import counted

_PAGES_UNCHECKED = "Not checked: the pages and badges. Read the standings with: arena show {}"


class Checked(NamedTuple):
    snapshot: Snapshot  # Its outcomes come from the moves alone.
    said: list[str]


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
    if schedule.competitions:
        return _verify_league_site(site)
    files = LeaderboardFiles.read(site, required=(JSON, CSV))
    snapshot, said = _check_site_matches(site)
    said.append(_PAGES_UNCHECKED.format(site.path))
    return said + files.check(snapshot, first_release=not schedule.kind and not _has_commitments(snapshot))


def _verify_league_site(site: SiteReader) -> list[str]:
    """Verify a league that has competitions. A reader may have saved only the ladder's files."""
    listed, front = site.schedule.competitions, site.schedule.in_front
    files, ladder_files = LeaderboardFiles.read(site), LeaderboardFiles.read(site, [LADDER_JSON], [LADDER_JSON])
    ladder, said = _check_site_matches(site)
    said += ladder_files.check(ladder, first_release=False)

    def check(competition: ListedCompetition) -> Checked | None:
        if not competition.revealed:
            return None
        part = site.competition(competition)
        try:
            part.schedule  # noqa: B018
        except MissingFile:
            return None
        own_files, checked = LeaderboardFiles.read(part, required=(JSON, CSV)), _check_site_matches(part)
        return Checked(checked.snapshot, checked.said + own_files.check(checked.snapshot, first_release=False))

    results = _check_competitions(listed, ladder, check, said)
    said.append(_PAGES_UNCHECKED.format(site.path))
    final, knockout = (last_finished(listed, kind, revealed=True) for kind in ("final", "knockout"))
    if front is not None and (final is None or front != final.id):
        raise Mismatch(f"{SCHEDULE} puts competition {front} in front, which isn't its latest revealed final.")
    if JSON not in files.texts or not {front, knockout and knockout.id} <= {None, *results}:
        return [*said, f"Not checked: {JSON} and {CSV}, for want of them or of the competitions that they come from."]
    return said + files.check(
        results.get(front or 0, ladder), False, knockout=results[knockout.id] if knockout else None
    )


def _check_site_matches(site: SiteReader) -> Checked:
    schedule, listed_rounds = site.schedule, site.rounds()
    for listed in listed_rounds:
        listed.check_seed()
    rounds, entries = list[Round](listed_rounds), [bot.entry() for bot in schedule.bots]
    # A round is finished or cancelled before the next begins, so only the last can have matches still to play.
    whole = [round for round in rounds if round.seed or round is not rounds[-1]]
    check = ScheduleCheck(schedule.info(), entries, rounds, whole)
    for record in site.published_matches():
        check.add(record)
    snapshot = Snapshot(schedule.info(), rounds, entries, check.finish(), schedule.history, schedule.more_to_come)
    if len(snapshot.field) > MOST_BOTS:
        raise InputError(f"{site.path} has more than the limit of {MOST_BOTS:,} bots.")
    if (lone := snapshot.outcomes.match[~snapshot.outcomes.in_whole_deal()]).size:
        raise Mismatch(f"Another match of match {lone[0]}'s deal is missing. A site has whole deals only.")
    for round in listed_rounds:
        if (played := snapshot.played(round)) != round.played:
            raise Mismatch(
                f"Round {round.number} should have {counted(round.played, 'match', 'matches')}, not {played:,}."
            )
        if not round.seed and snapshot.is_complete(round):
            raise Mismatch(f"Round {round.number} is complete, but its seed is withheld.")
    return Checked(snapshot, _verify_rounds(snapshot, [listed.seed_sha256 for listed in listed_rounds], schedule.ids()))


def _verify_folder(folder: Path) -> list[str]:
    # The files are read first, so that a run under way can only make them older than the matches.
    files = LeaderboardFiles.read(SiteReader(folder))
    with Store.open(folder) as store:
        check_database(store)
        competitions, stored = read_competitions(store), store.snapshot()
        check_rounds(stored.info, stored.entries, stored.rounds)
        front = in_front(competitions) if files.claim.get("competition") else None
        current = JSON in files.texts and bool(front or not is_outdated(files, stored))
        snapshot, said = _check_stored_matches(
            store, stored, not front and current and files.claim.get("complete") is True
        )

        def check(listed: ListedCompetition) -> Checked:
            with open_competition(store, competitions[listed.id - 1]) as own:
                checked = _check_stored_matches(own, own.snapshot(), must_be_whole=True)
                if own.folder != folder:
                    check_database(own)
                    own_files = LeaderboardFiles.read(SiteReader(own.folder), required=[JSON])
                    checked.said.extend(own_files.check(checked.snapshot, first_release=False, ignored=["name"]))
                return checked

        results = _check_competitions([one.listed for one in competitions], snapshot, check, said)
    if snapshot.has_versions:
        said.append(check_versions(folder, snapshot.entries))
    # Files that were written before there were numbered competitions have the ladder's own bracket.
    last = last_finished(competitions, "knockout", revealed=True) if "competition" in files.claim else None
    shown, knockout = results[front.number] if front else snapshot, results[last.number] if last else None
    page, board = (
        folder / "leaderboard.md",
        with_bracket(shown.leaderboard(), knockout.leaderboard() if knockout else None),
    )
    if page.exists() and page.read_text(errors="replace").split() != as_markdown(board).split():
        said.append(f"Not checked: leaderboard.md, which isn't what `arena show {folder} --format md` gives now.")
    if not current:
        where = f" in {', '.join(files.texts)}" if files.texts else ""
        return [*said, f"Not checked: the standings{where}, because no {JSON} has been written since the last match."]
    # league.toml may give a league a new name at any time.
    ignored = ["name"] if snapshot.has_versions else []
    return said + files.check(shown, not _has_commitments(shown), ignored, knockout)


def _check_stored_matches(store: Store, stored: Snapshot, must_be_whole: bool) -> Checked:
    """Replay the store's matches. Unless it `must_be_whole`, its last round may be under way."""
    whole = stored.rounds if must_be_whole else stored.rounds[:-1]
    check, exporter = ScheduleCheck(stored.info, stored.entries, stored.rounds, whole), Exporter.of(store)
    for number in stored.outcomes.match.tolist():
        check.add(exporter.export(store.matches.record(number)))
    snapshot = replace(stored, outcomes=check.finish())
    check_summaries(stored.outcomes, snapshot.outcomes)
    seed_hashes = [round.seed_hash for round in snapshot.rounds]
    return Checked(snapshot, _verify_rounds(snapshot, seed_hashes, range(len(snapshot.entries))))


def _check_competitions(
    competitions: Sequence[ListedCompetition],
    ladder: Snapshot,
    check: Callable[[ListedCompetition], Checked | None],
    said: list[str],
) -> dict[int, Snapshot]:
    """Check each finished competition, add to what is `said`, and return the results by number."""
    results, versions = {}, {(entry.version, entry.sha256) for entry in ladder.entries}
    for number, competition in enumerate(competitions, 1):
        title = competition.title.capitalize()
        if competition.id != number:
            raise Mismatch(f"Competition {number} is missing from the league's list.")
        try:
            checked = check(competition) if competition.state == "finished" else None
        except Mismatch as mismatch:
            raise Mismatch(f"{title}: {mismatch}") from None
        if not checked:
            said.append(describe_unchecked(competition))
            continue
        own = results[number] = checked.snapshot
        if own.info.title != competition.title or own.info.rules != ladder.info.rules or not own.leaderboard().complete:
            raise Mismatch(f"{title} is listed as finished, and its results are unfinished or are another's.")
        # An entrant that has withdrawn may be unknown to the ladder's site.
        names = {entry.name for entry in ladder.entries}
        for entry in own.entries:
            if entry.name in names and (entry.version, entry.sha256) not in versions:
                raise Mismatch(f"{title} has a version of {entry.name} that the league never accepted.")
        said += [f"{title}: {sentence}" for sentence in checked.said if sentence != UNPROVABLE]
    return results


def _verify_rounds(snapshot: Snapshot, seed_hashes: Sequence[str], ids: Sequence[int]) -> list[str]:
    check_commitments(snapshot, seed_hashes, ids)
    format_1.check_uncommitted_rounds(snapshot)
    check_knockouts(snapshot)
    return describe_checks(snapshot, seed_hashes)


def _has_commitments(snapshot: Snapshot) -> bool:
    return any(round.commitment for round in snapshot.rounds)
