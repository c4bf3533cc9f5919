"""`league similar` finds the entrants that choose alike. Only the organiser sees what it finds.

`ask_everyone` runs the bots whose choices aren't stored yet, and `read_findings` compares what is stored. The house
bots and the starters take part, and are together called the shipped bots.
"""

import contextlib
import json
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import trio
from tabulate import tabulate

from arena.errors import InputError, ungrouped_errors
from arena.files import ScratchFolder
from arena.league.choices import (
    contents_hashes,
    league_positions,
    put_choices,
    put_shipped_version,
    read_choices,
    read_shipped_versions,
)
from arena.league.folder import League
from arena.league.readiness import record_builds
from arena.play.pool import Loan, Pool
from arena.play.preparing import copy_version, find_broken_bots
from arena.programs.contents import git_ignores, list_files, walk
from arena.programs.house import STARTERS_FOLDER, copy_starter, house_folder, house_names, languages
from arena.programs.manifest import read_manifest
from arena.programs.sources import HOUSE, Source
from arena.programs.versions import SOURCE, Bot
from arena.progress import OnProgress, ProgressEvent
from arena.results.store import Entry
from arena.text import counted, printable
from arena.tools.agreement import CAUTION, LEAST_POSITIONS, Choices, ComparedBot, Pair, pairs_worth_a_look
from arena.tools.ask_choices import AskChoices
from arena.tools.positions import Positions

STARTER = "starter:"
SECONDS_FOR_A_BOT = 60.0


@dataclass(frozen=True)
class BotsAsked(ProgressEvent):
    done: int
    total: int

    def __str__(self) -> str:
        return f"Asked {self.done:,} of {self.total:,} bots." if self.done and self.done % 20 == 0 else ""


@dataclass(frozen=True)
class Findings:
    pairs: list[Pair]  # The most alike come first.
    compared: int  # This counts only entrants.
    not_compared: list[tuple[str, str]]  # Each is a name and a reason.
    not_asked: list[str]

    @property
    def between_entrants(self) -> list[Pair]:
        return [pair for pair in self.pairs if pair.other.bot_id is not None]

    @property
    def by_shipped_bot(self) -> dict[str, list[Pair]]:
        groups = defaultdict(list)
        for pair in self.pairs:
            if pair.other.bot_id is None:
                groups[pair.other.name].append(pair)
        return dict(groups)


def shipped_folders() -> dict[str, Path]:
    house = {HOUSE + name: house_folder(name) for name in house_names()}
    return house | {STARTER + language: STARTERS_FOLDER / language for language in languages()}


async def ask_everyone(league: League, pool: Pool, progress: OnProgress) -> None:
    """Store the choices of each bot that has none. One that answered nothing is tried again, as it may be mended."""

    def read() -> tuple[Positions, dict[str, Choices], dict[int, Entry], list[str]]:
        current = league.current()
        shipped = _shipped_to_ask(league, current.values())
        return league_positions(league.store), read_choices(league.store), current, shipped

    positions, stored, current, shipped = await trio.to_thread.run_sync(read)
    asker = _Asker(league, positions, {sha256 for sha256, one in stored.items() if one.answered}, progress)
    new = {entry.sha256: entry for entry in current.values() if entry.sha256 not in asker.answered}
    # The shipped bots come first, so that their builds run beside the entrants' turns.
    work: list[Callable[[Pool], Awaitable[None]]] = [partial(asker.ask_shipped, name) for name in shipped]
    work += [partial(asker.ask_entrant, entry) for entry in new.values()]
    waiting, loan, done = iter(work), Loan(pool), 0

    async def take_bots() -> None:
        nonlocal done
        for ask in waiting:
            state = await trio.to_thread.run_sync(league.state)
            await ask(loan if state.under_way else pool)
            done += 1
            progress(BotsAsked(done, len(work)))

    progress(BotsAsked(0, len(work)))
    with ungrouped_errors():
        async with trio.open_nursery() as nursery:
            for _ in range(max(1, pool.size)):
                nursery.start_soon(take_bots)


def read_findings(league: League) -> Findings:
    """Compare the stored choices of the entrants' current versions. This runs no bot."""
    current, stored, versions = league.current(), read_choices(league.store), read_shipped_versions(league.store)
    files = contents_hashes(list(current.values()))
    by_name = sorted(current.items(), key=lambda item: item[1].name.casefold())
    everyone: list[tuple[str, int | None, str]] = [(entry.name, bot, entry.sha256) for bot, entry in by_name]
    everyone += [(name, None, versions.get(name, "")) for name in _shipped_to_ask(league, current.values())]
    entrants, shipped, not_compared, not_asked = [], [], [], []
    for name, bot_id, sha256 in everyone:
        if (choices := stored.get(sha256)) is None:
            not_asked.append(name)
        elif choices.answered < LEAST_POSITIONS:
            not_compared.append((name, _why_not_compared(choices)))
        elif bot_id is None:
            shipped.append(ComparedBot(name, None, choices.moves))
        else:
            entrants.append(ComparedBot(name, bot_id, choices.moves, files[sha256]))
    as_intended = {(entry.name, HOUSE + entry.name) for entry in current.values() if entry.benchmark}
    pairs = [
        pair for pair in pairs_worth_a_look(entrants, shipped) if (pair.one.name, pair.other.name) not in as_intended
    ]
    return Findings(pairs, len(entrants), not_compared, not_asked)


def findings_json(findings: Findings) -> str:
    pairs = [
        {"bots": [pair.one.name, pair.other.name], "agreement": round(pair.agreement, 4), "positions": pair.positions}
        for pair in findings.pairs
    ]
    not_compared = [{"bot": name, "reason": reason} for name, reason in findings.not_compared]
    return json.dumps({"pairs": pairs, "not_compared": not_compared}, indent=1)


def findings_table(findings: Findings) -> str:
    def table(title: str, pairs: list[Pair], name_of: Callable[[Pair], str]) -> str:
        rows = [[printable(name_of(pair)), f"{pair.agreement:.1%}", str(pair.positions)] for pair in pairs]
        headers = [title, "Agreement", "Positions"]
        return tabulate(rows, headers, disable_numparse=True, colalign=("left", "right", "right"))

    def both_names(pair: Pair) -> str:
        return f"{pair.one.name} and {pair.other.name}{' (the same files)' if pair.same_files else ''}"

    parts = [f"Compared {counted(findings.compared, 'entrant')}."]
    if pairs := findings.between_entrants:
        parts.append(table("Choose alike", pairs, both_names))
    for name, pairs in findings.by_shipped_bot.items():
        parts.append(table(f"Play like {name}", pairs, lambda pair: pair.one.name))
    if not findings.pairs:
        parts.append("No pair is worth a look.")
    return "\n\n".join([*parts, CAUTION])


FINDINGS_FORMATS = {"table": findings_table, "json": findings_json}


@dataclass(frozen=True)
class _Asker:
    league: League
    positions: Positions
    answered: set[str]  # These versions' choices are stored already.
    progress: OnProgress

    async def ask_entrant(self, entry: Entry, pool: Pool) -> None:
        try:
            bot = await trio.to_thread.run_sync(self.league.bot, entry)
        except InputError as error:
            await self._keep(entry.sha256, Choices(b"", str(error)))
        else:
            await self._keep(entry.sha256, await self._ask(bot, pool))
            await trio.to_thread.run_sync(record_builds, self.league.store, pool)

    async def ask_shipped(self, name: str, pool: Pool) -> None:
        with contextlib.ExitStack() as held:
            try:
                bot = await self._copy_shipped(name, held)
            except InputError as error:
                sha256 = name  # With no copy it has no hash, and the reason must still be kept.
                await self._keep(sha256, Choices(b"", str(error)))
            else:
                if (sha256 := bot.version.sha256) not in self.answered:
                    await self._keep(sha256, await self._ask(bot, pool))
        await trio.to_thread.run_sync(put_shipped_version, self.league.store, name, sha256)

    async def _copy_shipped(self, name: str, held: contextlib.ExitStack) -> Bot:
        if name.startswith(HOUSE):
            return Bot.of(await copy_version(Source(name), self.league.settings.sandbox, held, self.progress), name)
        folder = shipped_folders()[name]
        # A build is cached by its source's path. The starter that has none holds a link, which can't be taken as it is.
        if not read_manifest(folder).build:
            folder = held.enter_context(ScratchFolder()) / folder.name
            await trio.to_thread.run_sync(copy_starter, folder.name, folder)
        # It is always copied as for the sandbox, so that nothing is written back among the arena's own files.
        return Bot.of(await copy_version(Source(str(folder)), True, held, self.progress), name)

    async def _ask(self, bot: Bot, pool: Pool) -> Choices:
        conditions = self.league.conditions()
        # Starting is much of a quick bot's time, so it is only built here, and not also tried.
        if broken := await find_broken_bots(pool, conditions, {0: bot}, self.progress, launch=False):
            return Choices(b"", broken[0])
        return await pool.run(AskChoices(conditions, {0: bot}, self.positions, SECONDS_FOR_A_BOT))

    async def _keep(self, sha256: str, choices: Choices) -> None:
        await trio.to_thread.run_sync(put_choices, self.league.store, sha256, self.positions, choices)


def _shipped_to_ask(league: League, entries: Iterable[Entry]) -> list[str]:
    """Leave out each starter that needs a build, unless an entrant is written in its language.

    Every starter plays the heaviest tile, as house:heavy does. They differ only in their languages' dice.
    """
    used = {Path(name).suffix for entry in entries for name in walk(league.folder / entry.source / SOURCE)}

    def is_needed(folder: Path) -> bool:
        paths = map(Path, list_files(folder, git_ignores(folder)))
        is_used = any(path.stem.lower() == "strategy" and path.suffix in used for path in paths)
        return is_used or not read_manifest(folder).build

    return [name for name, folder in shipped_folders().items() if name.startswith(HOUSE) or is_needed(folder)]


def _why_not_compared(choices: Choices) -> str:
    if not choices.moves and choices.problem:
        return choices.problem
    problem = choices.problem or "These rules seldom give a choice."
    return f"It answered {counted(choices.answered, 'position')}, and {LEAST_POSITIONS} are needed. {problem}"
