"""An import submits a whole class at once.

class_files.py finds the pieces of work, and class_placing.py their entrants. `import_class` then judges them, several
at a time, and writes a report for each that is refused.
"""

import re
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import trio

from arena.errors import ArenaError, InputError, describe, ungrouped_errors
from arena.files import ScratchFolder, opened_in_thread, write_atomically
from arena.league.class_files import ClassFiles, open_class
from arena.league.class_placing import Placed, place_class
from arena.league.class_work import Work
from arena.league.deadlines import NotAllowed, now, stored_time, why_late
from arena.league.entrants import Entrant
from arena.league.folder import REPORTS, League
from arena.league.judging import judge, last_import, store_decision
from arena.league.submissions import Submission
from arena.play.pool import Pool
from arena.progress import Notice, OnProgress, ProgressEvent, ignore
from arena.text import printable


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
    """Submit everyone's work. The platform has judged each one's time, so the league's deadline doesn't apply.

    With `late`, the work is taken even if submissions are closed, and each new version is marked late.
    """
    closed = not late and (await trio.to_thread.run_sync(league.state)).closed
    if closed and not dry_run:
        raise NotAllowed("Submissions are closed. To import a class, run `arena league open` first, or pass --late.")
    if closed:
        progress(Notice("Submissions are closed, so a real import needs `arena league open` first, or --late."))
    results: list[Imported] = []
    slots = trio.CapacityLimiter(pool.size + 1)  # One is unpacked while the others are checked.

    async def take(placed: Placed) -> None:
        async with slots:
            state, detail = await importer.take(placed)
        detail = " ".join(filter(None, [detail, placed.note, placed.work.note]))
        results.append(Imported(len(results) + 1, len(places), placed.name, state, detail))
        progress(results[-1])

    async with opened_in_thread(partial(open_class, source)) as files:
        if files.ignored:
            more = ", ..." if len(files.ignored) > 10 else ""
            progress(Notice(f"Left out, as nobody's bot: {', '.join(files.ignored[:10])}{more}"))
        places = await trio.to_thread.run_sync(place_class, league, files.works, dry_run, files.same_files)
        with ScratchFolder() as scratch, ungrouped_errors():
            importer = _Importer(league, files, scratch, dry_run, late, pool)
            async with trio.open_nursery() as nursery:
                for placed in places:
                    nursery.start_soon(take, placed)
    return results


class _Importer:
    def __init__(self, league: League, files: ClassFiles, scratch: Path, dry_run: bool, late: bool, pool: Pool) -> None:
        self._league = league
        self._files = files
        self._scratch = scratch
        self._dry_run = dry_run
        self._late = late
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
        late = "It is marked late." if judged.late else ""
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
        league, entrant, time = self._league, placed.entrant, placed.work.time
        submission = Submission(
            entrant=entrant.id if entrant else 0,
            name=placed.name,
            arrived=stored_time(self._arrived),
            kind="import",
            late=self._late or placed.work.late,
            handed_in=stored_time(time) if time and time.tzinfo else None,
            fingerprint=await trio.to_thread.run_sync(self._files.fingerprint, placed.work),
        )
        last = await trio.to_thread.run_sync(last_import, league, entrant) if entrant else None
        if last and submission.fingerprint and last.fingerprint == submission.fingerprint:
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
                origin = work.platform or ("git repositories" if work.url else "a folder")
                league.store.add_act("import", None, f"A class was imported from {origin}{when}.")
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
