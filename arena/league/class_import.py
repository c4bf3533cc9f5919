"""Submitting a whole class at once."""

import re
from dataclasses import dataclass
from pathlib import Path

import trio

from arena.errors import ArenaError, InputError, describe, ungrouped_errors
from arena.execution.pool import Pool
from arena.files import write_atomically
from arena.league.acceptance import is_intact
from arena.league.admission import NotAdmitted, is_closed, now, stored_time, why_late
from arena.league.class_files import ClassFiles, Work, open_class
from arena.league.class_names import Placed, place_class
from arena.league.folder import REPORTS, League
from arena.league.request import Outcome, Request
from arena.league.submit import refused_source, submit
from arena.league.uploads import record_outcome
from arena.progress import Notice, OnProgress, ProgressEvent, ignore
from arena.storage.entrants import Entrant
from arena.storage.entries import Entry
from arena.storage.history import add_act
from arena.storage.submissions import Submission, submissions_of
from arena.system.scratch import ScratchFolder
from arena.text import printable


@dataclass(frozen=True)
class Imported(ProgressEvent):
    done: int
    total: int
    name: str
    state: str  # A submission's, or withdrawn, questioned, unchecked (the arena's own trouble), or in a dry run new.
    detail: str

    def __str__(self) -> str:
        detail = f". {self.detail}" if self.detail else ""
        return printable(f"{self.done:>{len(str(self.total))}}/{self.total} {self.name}: {self.state}{detail}")


async def import_class(league: League, source: Path, dry_run: bool, pool: Pool, report: OnProgress) -> list[Imported]:
    """The platform has judged each one's time, so the league's deadline doesn't apply."""
    if is_closed(league) and not dry_run:
        raise NotAdmitted("Submissions are closed. To import a class, run `arena league open` first.")
    if is_closed(league):
        report(Notice("Submissions are closed, so a real import needs `arena league open` first."))
    results: list[Imported] = []
    slots = trio.CapacityLimiter(pool.size + 1)  # One is unpacked while the others are checked.

    async def take(placed: Placed) -> None:
        async with slots:
            state, detail = await importer.take(placed)
        detail = " ".join(filter(None, [detail, placed.note]))
        results.append(Imported(len(results) + 1, len(files.works), placed.name, state, detail))
        report(results[-1])

    with open_class(source) as files, ScratchFolder() as scratch, ungrouped_errors():
        if files.ignored:
            report(
                Notice(
                    f"Left out, as nobody's bot: {', '.join(files.ignored[:10])}{', ...' * (len(files.ignored) > 10)}"
                )
            )
        importer = _Importer(league, files, scratch, dry_run, pool)
        places = await trio.to_thread.run_sync(place_class, league, files.works, dry_run)
        async with trio.open_nursery() as nursery:
            for placed in places:
                nursery.start_soon(take, placed)
    return results


def _in_brief(reason: str) -> str:
    """Without the example that a report goes on to give."""
    return reason.removeprefix("The submission is refused. ").partition("\n")[0].replace(" like this one:", ".")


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
        """Its state, and the detail."""
        if placed.questioned:
            return "questioned", ""
        if placed.entrant and placed.entrant.withdrawn:
            return "withdrawn", "It is left out until you restore it."
        fingerprint = await trio.to_thread.run_sync(self._files.fingerprint, placed.work)
        try:
            outcome = await self._submit(placed, fingerprint)
        except (ArenaError, OSError) as error:
            return "unchecked", describe(error)
        late = " It is marked late." * placed.work.late
        if self._dry_run or placed.entrant is None:
            if outcome.state == "passed":
                return "changed" if placed.entrant and placed.entrant.current else "new", late.strip()
            return outcome.state, _in_brief(outcome.summary) * (outcome.state == "refused")
        path = await trio.to_thread.run_sync(self._record, placed.entrant, placed.work, fingerprint, outcome)
        if outcome.entry:
            return outcome.state, f"It is version {outcome.entry.version}.{late}" * (outcome.state == "accepted")
        reason = next((line for line in outcome.checks.splitlines() if line.startswith("✗")), outcome.summary)
        return outcome.state, f"{_in_brief(reason)} See {path}"

    async def _submit(self, placed: Placed, fingerprint: str) -> Outcome:
        league, entrant = self._league, placed.entrant
        last, last_fingerprint = await trio.to_thread.run_sync(self._last_imported, entrant)
        if fingerprint == last_fingerprint:
            return Outcome("unchanged", "Unchanged since the last import.", last)
        with ScratchFolder(self._scratch) as scratch:
            try:
                source = await trio.to_thread.run_sync(
                    self._files.take_out, placed.work, scratch / "bot", league.config
                )
            except InputError as error:
                return refused_source(error)
            request = Request(
                str(source),
                entrant.id if entrant else placed.name,
                arrived=self._arrived,
                late=placed.work.late,
                dry_run=self._dry_run,
                seen_before=last.version if last else None,
            )
            return await submit(league, request, self._pool, ignore)

    def _last_imported(self, entrant: Entrant | None) -> tuple[Entry | None, str]:
        """The version that its last good import gave, if that is intact, and that import's fingerprint."""
        earlier = submissions_of(self._league.store, entrant.id) if entrant else []
        last = next((old for old in earlier if old.kind == "import" and old.version), None)
        if not (entrant and last):
            return None, ""
        entry = next(entry for entry in entrant.versions.values() if entry.version == last.version)
        return (entry, last.fingerprint) if is_intact(self._league, entry) else (None, "")

    def _record(self, entrant: Entrant, work: Work, fingerprint: str, outcome: Outcome) -> Path:
        """Returns the path of its report, which exists only while it is refused."""
        league = self._league
        with league.store.database.transaction():
            new = Submission(
                entrant=entrant.id,
                arrived=stored_time(self._arrived),
                kind="import",
                late=work.late,
                fingerprint=fingerprint,
            )
            submission = record_outcome(league, new, outcome)
            if outcome.state == "accepted" and not self._in_history:
                self._in_history = True
                when = ", after the deadline" if why_late(league, self._arrived) else ""
                add_act(league.store, "import", None, f"A class was imported from {work.platform or 'a folder'}{when}.")
        for old in (league.folder / REPORTS).glob(f"{entrant.id:03}-*.txt"):
            old.unlink()
        name = re.sub(r"\W+", "-", entrant.name)[:50]
        path = league.folder / REPORTS / f"{entrant.id:03}-{name}.txt"
        if outcome.state == "refused":
            path.parent.mkdir(exist_ok=True)
            write_atomically(path, f"{entrant.name}\n\n{submission.report}\n".encode())
        return path
