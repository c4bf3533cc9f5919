"""An import submits a whole class at once.

`place_class` decides which entrant each piece of work belongs to, and questions any whose owner is in doubt.
`import_class` then judges the rest, several at a time, and writes a report for each that is refused.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import trio

from arena.errors import ArenaError, InputError, describe, ungrouped_errors
from arena.files import ScratchFolder, write_atomically
from arena.league.class_files import ClassFiles, Work, open_class
from arena.league.deadlines import NotAllowed, now, stored_time, why_late
from arena.league.entrants import Entrant, add_entrant, are_alike, bare, read_entrants, set_admitted, set_platform_id
from arena.league.folder import REPORTS, League
from arena.league.judging import judge, last_import, store_decision
from arena.league.submissions import Submission
from arena.play.pool import Pool
from arena.programs.manifest import name_from_file
from arena.progress import Notice, OnProgress, ProgressEvent, ignore
from arena.text import printable
from arena.values import MAX_NAME


@dataclass(frozen=True)
class Placed:
    """A piece of work is placed with the entrant that it belongs to, or else is questioned."""

    work: Work
    name: str
    entrant: Entrant | None = None  # This is None if the work is questioned, or is a new entrant's in a dry run.
    note: str = ""  # The note is for the organiser.
    questioned: bool = False


@dataclass(frozen=True)
class Imported(ProgressEvent):
    done: int
    total: int
    name: str
    # The state is a submission's, or "withdrawn", "questioned" or "unchecked", which means that the arena itself had
    # trouble. A dry run also gives "new" and "changed".
    state: str
    detail: str

    def __str__(self) -> str:
        detail = f". {self.detail}" if self.detail else ""
        return printable(f"{self.done:>{len(str(self.total))}}/{self.total} {self.name}: {self.state}{detail}")


async def import_class(
    league: League, source: Path, dry_run: bool, pool: Pool, progress: OnProgress, late: bool = False
) -> list[Imported]:
    """Submit everyone's work. The platform has judged each one's time, so the league's deadline doesn't apply."""
    closed = (await trio.to_thread.run_sync(league.state)).closed
    if closed and not dry_run:
        raise NotAllowed("Submissions are closed. To import a class, run `arena league open` first.")
    if closed:
        progress(Notice("Submissions are closed, so a real import needs `arena league open` first."))
    results: list[Imported] = []
    slots = trio.CapacityLimiter(pool.size + 1)  # One is unpacked while the others are checked.

    async def take(placed: Placed) -> None:
        async with slots:
            state, detail = await importer.take(placed)
        detail = " ".join(filter(None, [detail, placed.note]))
        results.append(Imported(len(results) + 1, len(files.works), placed.name, state, detail))
        progress(results[-1])

    with open_class(source) as files, ScratchFolder() as scratch, ungrouped_errors():
        if files.ignored:
            more = ", ..." if len(files.ignored) > 10 else ""
            progress(Notice(f"Left out, as nobody's bot: {', '.join(files.ignored[:10])}{more}"))
        importer = _Importer(league, files, scratch, dry_run, pool)
        places = await trio.to_thread.run_sync(place_class, league, files.works, dry_run)
        async with trio.open_nursery() as nursery:
            for placed in places:
                nursery.start_soon(take, placed)
    return results


def place_class(league: League, works: Sequence[Work], dry_run: bool) -> list[Placed]:
    """Return each piece of work with its entrant. Add the entrants who are new, unless this is a dry run."""
    store = league.store
    with store.database.transaction():
        places = _place(works, list(read_entrants(store).values()))
        if dry_run:
            return places
        ids = {}
        for at, placed in enumerate(places):
            if not placed.questioned:
                ids[at] = placed.entrant.id if placed.entrant else add_entrant(store, placed.name)
                set_admitted(store, ids[at])
                if placed.work.platform and placed.work.platform_id:
                    set_platform_id(store, ids[at], placed.work.platform, placed.work.platform_id)
        entrants = read_entrants(store)
    return [replace(placed, entrant=entrants[ids[at]]) if at in ids else placed for at, placed in enumerate(places)]


def _place(works: Sequence[Work], entrants: Sequence[Entrant]) -> list[Placed]:
    by_id = {(entrant.platform, entrant.platform_id): entrant for entrant in entrants if entrant.platform_id}
    by_name = {entrant.name: entrant for entrant in entrants}
    by_former = {name: one for one in entrants for entry in one.versions.values() for name in entry.former_names}
    taken = list(by_name)
    names = [name if bare(name := name_from_file(work.name)) else "Participant" for work in works]
    repeats, places = Counter(names), []
    for work, name in zip(works, names, strict=True):
        alike = name if name in by_name else next((old for old in taken if are_alike(name, old)), None)
        other = by_name.get(alike or "")
        if known := by_id.get((work.platform, work.platform_id or "")):
            placed = Placed(work, known.name, known)
        elif work.platform and alike and (other is None or other.platform == work.platform):
            # The platform says that they are two people.
            numbered = (f"{name[: MAX_NAME - 8]} ({number})" for number in count(2))
            free = next(new for new in numbered if not any(are_alike(new, old) for old in taken))
            placed = Placed(work, free, note=f"{alike!r} is another student, so this one has a number.")
        elif repeats[name] > 1 and (other or not work.platform):
            placed = _questioned(
                work, name, "More than one entry has this name, so keep one, or rename one of the two."
            )
        elif not work.platform and not alike and name in by_former and by_former[name].name not in repeats:
            placed = Placed(work, by_former[name].name, by_former[name])
        elif other and other.current and other.current.benchmark:
            placed = _questioned(work, name, f"{alike!r} is a benchmark, so rename one of the two.")
        elif alike and alike != name:
            advice = "Give the two the same name if they are one entrant, or more different names if not."
            placed = _questioned(work, name, f"It differs from {alike!r} only in case, accents or spacing. {advice}")
        else:
            placed = Placed(work, name, other)
        if not placed.questioned:
            taken.append(placed.name)
        places.append(placed)
    return places


def _questioned(work: Work, name: str, why: str) -> Placed:
    return Placed(work, name, note=why, questioned=True)


class _Importer:
    def __init__(self, league: League, files: ClassFiles, scratch: Path, dry_run: bool, pool: Pool) -> None:
        self._league = league
        self._files = files
        self._scratch = scratch
        self._dry_run = dry_run
        self._pool = pool
        self._arrived = now()
        self._in_history = False

    async def take(self, placed: Placed) -> tuple[str, str]:
        """Judge one piece of work, and return the state and the detail for its `Imported`."""
        if placed.questioned:
            return "questioned", ""
        if placed.entrant and placed.entrant.withdrawn:
            return "withdrawn", "It is left out until you restore it."
        try:
            judged = await self._judge(placed)
        except (ArenaError, OSError) as error:
            return "unchecked", describe(error)
        late = "It is marked late." if placed.work.late else ""
        if self._dry_run or placed.entrant is None:
            if judged.state == "passed":
                return "changed" if placed.entrant and placed.entrant.current else "new", late
            return judged.state, _in_brief(judged.summary) if judged.state == "refused" else ""

        path = await trio.to_thread.run_sync(self._record, placed.entrant, placed.work, judged)
        if judged.state == "refused":
            reason = next((line for line in judged.report.splitlines() if line.startswith("✗")), judged.summary)
            return judged.state, f"{_in_brief(reason)} See {path}"
        return judged.state, f"It is version {judged.version}. {late}".strip() if judged.state == "accepted" else ""

    async def _judge(self, placed: Placed) -> Submission:
        league, entrant = self._league, placed.entrant
        submission = Submission(
            entrant=entrant.id if entrant else 0,
            name=placed.name,
            arrived=stored_time(self._arrived),
            kind="import",
            late=placed.work.late,
            fingerprint=await trio.to_thread.run_sync(self._files.fingerprint, placed.work),
        )
        last = await trio.to_thread.run_sync(last_import, league, entrant) if entrant else None
        if last and last.fingerprint == submission.fingerprint:
            return replace(submission.decided("unchanged", "Unchanged since the last import."), version=last.version)
        with ScratchFolder(self._scratch) as scratch:
            try:
                source = await trio.to_thread.run_sync(
                    self._files.take_out, placed.work, scratch / "bot", league.settings
                )
            except InputError as error:
                return submission.with_bad_source(error)
            return await judge(league, submission, str(source), self._pool, ignore, self._dry_run)

    def _record(self, entrant: Entrant, work: Work, submission: Submission) -> Path:
        """Store the decision, and return the path of the entrant's report, which exists only after a refusal."""
        league = self._league
        with league.store.database.transaction():
            submission = store_decision(league, submission)
            if submission.state == "accepted" and not self._in_history:
                self._in_history = True
                when = ", after the deadline" if why_late(league, self._arrived) else ""
                league.store.add_act("import", None, f"A class was imported from {work.platform or 'a folder'}{when}.")
        for old in (league.folder / REPORTS).glob(f"{entrant.id:03}-*.txt"):
            old.unlink()
        name = re.sub(r"\W+", "-", entrant.name)[:50]
        path = league.folder / REPORTS / f"{entrant.id:03}-{name}.txt"
        if submission.state == "refused":
            path.parent.mkdir(exist_ok=True)
            write_atomically(path, f"{entrant.name}\n\n{submission.report}\n".encode())
        return path


def _in_brief(reason: str) -> str:
    """Return the reason's first line, without the example that a report goes on to give."""
    return reason.removeprefix("The submission is refused. ").partition("\n")[0].replace(" like this one:", ".")
