"""A tuning searches for the best values of a bot's variables, and then compares them with the first ones.

generations.py chooses its rounds, and each candidate is entered in the store as a bot. If the user asked for it and the
comparison shows a gain, the best values are written to the bot's own bot.toml.
"""

import json
import shlex
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import msgspec
import trio
from tabulate import tabulate

from arena.competitions.comparison import Comparison, read_result, result_as_text
from arena.competitions.competition import Competition, Plan, Report
from arena.competitions.field import Field, new_field, stored_field, variant
from arena.competitions.generations import Generations, Search, spell_values
from arena.competitions.optimiser import Values
from arena.competitions.sequential_test import ComparisonResult
from arena.dominoes import Rules
from arena.dominoes.exported import FORMAT
from arena.dominoes.match import new_seed
from arena.errors import InputError, suggest
from arena.play.pool import Pool
from arena.programs.manifest import MANIFEST, find_manifest
from arena.programs.recipes import find_root
from arena.programs.sources import Source, league_version_holding
from arena.programs.versions import Bot
from arena.progress import FirstForfeit, FirstStrayOutput, FolderOpened, Notice, OnProgress, ProgressEvent, RoundStarted
from arena.results.database import DATABASE
from arena.results.rounds import Round, derived_seed, timestamp
from arena.results.store import Entry, Store
from arena.settings import TUNE, Settings
from arena.text import counted, printable
from arena.values import editing_toml

COMPARISON = "comparison"  # The closing comparison is an ordinary one, in a folder of this name inside the tuning's.
_VERDICTS = {
    "better": "Better: the best values beat the first ones on new deals.",
    "not better": "Not better: on new deals, the best values gain less than 10 Elo on the first ones, if anything.",
    "undecided": "Undecided: new deals didn't show that the best values beat the first ones.",
}


class Tuning(Competition):
    """The first of the settings' bots is tuned against the rest or, with none, against its own first values."""

    kind = "tuning"
    takes = TUNE

    def __init__(self, settings: Settings, pool: Pool, progress: OnProgress, folder: Path | None = None) -> None:
        super().__init__(settings, pool, self._report_as_one, folder)
        self._report = progress
        self._told: set[str] = set()

    @classmethod
    def require_max_deals(cls, folder: Path) -> None:
        raise InputError(
            f"--max-deals carries a comparison on, and {folder} holds a tuning. "
            f"Its closing comparison goes in {shlex.quote(str(folder / COMPARISON))}."
        )

    async def plan(self) -> Plan:
        settings, sides = self.settings, self.settings.rules.sides
        field = await new_field(settings, self.pool, self.progress, self._check)
        named = list(field.bots)[1:] or [0]
        field = field.with_copies((named * sides)[len(named) : sides - 1])
        bot = field.bots[0]
        self._search = Search(
            bot.version.manifest.tune,
            first_values(bot),
            sorted({*named, *field.bots.keys() - {0}}),
            settings.search_deals,
            settings.seed or new_seed(),
            settings.limits,
            settings.sandbox,
            timestamp(),
            settings.write,
            settings.proof_deals,
        )
        return await self._plan_search(field, settings.rules)

    async def plan_the_rest(self) -> Plan | None:
        self._search = search = await trio.to_thread.run_sync(_read_search, self.store)
        if await trio.to_thread.run_sync(_read_comparison, self.store.folder):
            return None
        so_far = await self.so_far()
        settings = replace(
            self.settings.playing_under(so_far.info.rules, search.limits, search.sandbox), out=self.folder
        )
        entries = {bot: so_far.entries[bot] for bot in sorted({0, *search.opponents})}
        field = await stored_field(entries, search.started, settings, self.pool, self.progress)
        for number, entry in enumerate(so_far.entries):
            field.bots.setdefault(number, Bot(entry.name, field.bots[0].version, entry.env))
        return await self._plan_search(field, so_far.info.rules)

    async def _plan_search(self, field: Field, rules: Rules) -> Plan:
        self._generations = Generations(self._search, rules)
        return await self.plan_with(field, self._generations)

    async def play(self, plan: Plan) -> None:
        if plan.first_round and not plan.pairing.rounds:
            self.progress(Notice(self.describe(plan)))
        await super().play(plan)

    def store_own_settings(self, store: Store) -> None:
        store.database.put("tuning", {"search": self._search}, id=1)

    def begin_round(self, store: Store, plan: Plan, round: Round) -> Round:
        """Enter the generation's candidates as bots."""
        bots = plan.field.bots
        with store.database.transaction():
            for number in sorted(set(round.field) - bots.keys()):
                bots[number] = variant(bots[0], bots.values(), *self._generations.candidates[number])
                store.put_entry(number, Entry.of(bots[number]))
            return store.begin_round(round)

    async def conclude(self, plan: Plan | None) -> None:
        await super().conclude(plan)
        if plan:
            await self._compare_with_first(plan.field, self._generations.optimiser.best)
        if self._search.write:
            await trio.to_thread.run_sync(self._write_if_better)

    def report(self) -> Report:
        search, (best, comparison) = self._search, self._result()
        bot, deals = self.store.entries()[0].name, self.store.rounds()[-1].next_deal
        if self.store.info().output_format == "json":
            about = {"format": FORMAT, "bot": bot, "first": search.first, "best": best, "deals": deals}
            text = json.dumps(about | {"verdict": comparison.verdict, "comparison": asdict(comparison)}, indent=1)
            return Report(text, self.folder)
        rows = [
            [printable(key), search.first[key], best[key], f"{low} to {high}"]
            for key, (low, high) in search.ranges.items()
        ]
        alignment = ["left", "right", "right", "left"]
        table = tabulate(rows, ["Variable", "First", "Best", "Range"], disable_numparse=True, colalign=alignment)
        _, figures = result_as_text(comparison, "The best values", "The first values").split("\n\n")
        title = f"{printable(bot)}, tuned on {counted(deals, 'deal')}."
        return Report("\n\n".join([title, table, _VERDICTS[comparison.verdict], figures]), self.folder)

    def _check(self, bots: Sequence[Bot]) -> None:
        first_values(bots[0])
        if self.settings.write:
            _manifest_of(Entry.of(bots[0]))

    async def _compare_with_first(self, field: Field, best: Values) -> None:
        def report(event: ProgressEvent) -> None:
            if not isinstance(event, FolderOpened):  # It is the tuning's folder that resumes.
                self._report(event)

        report(Notice(f"Comparing {spell_values(best)} with the first values, on new deals."))
        search, folder, conditions = self._search, self.store.folder / COMPARISON, field.conditions
        settings = replace(
            Settings().playing_under(conditions.rules, search.limits, search.sandbox),
            max_deals=search.deals_to_compare,
            seed=derived_seed(search.seed, len(self._generations.depths) + 1),
            out=folder,
        )
        has_begun = (folder / DATABASE).exists()
        comparison = Comparison(settings, self.pool, report, folder if has_begun else None)
        pair = {0: variant(field.bots[0], field.bots.values(), "-tuned", best), 1: field.bots[0]}
        comparison.field = Field(pair, conditions, {number: Entry.of(bot) for number, bot in pair.items()})
        await (comparison.resume() if has_begun else comparison.start())

    def _result(self) -> tuple[Values, ComparisonResult]:
        """Return a finished tuning's best values, and how they compared."""
        compared = _read_comparison(self.store.folder)
        assert compared
        variables, comparison = compared
        return {key: type(low)(variables[key]) for key, (low, _) in self._search.ranges.items()}, comparison

    def _write_if_better(self) -> None:
        best, comparison = self._result()
        if comparison.verdict == "better":
            write_values(path := _manifest_of(self.store.entries()[0]), best)
            self.progress(Notice(f"Saved the best values in {path}"))
        else:
            self.progress(Notice("No gain was shown, so bot.toml is left as it was."))
        self._search = replace(self._search, write=False)  # Resuming it mustn't undo a later edit.
        self.store_own_settings(self.store)

    def _report_as_one(self, event: ProgressEvent) -> None:
        """Tell of each kind of trouble once, and not for every candidate, and announce no round."""
        if isinstance(event, FirstForfeit | FirstStrayOutput):
            if (topic := event.kind if isinstance(event, FirstForfeit) else "stray") not in self._told:
                self._told.add(topic)
                self._report(event)
        elif not isinstance(event, RoundStarted):
            self._report(event)


def first_values(bot: Bot) -> Values:
    if not bot.version.manifest.tune:
        raise InputError(
            f"{bot.name} has nothing to tune. In its {MANIFEST}, give each variable a first value and a range, as in:\n"
            '  env = { DOUBLE = "0" }\n  tune = { DOUBLE = [-10.0, 10.0] }'
        )
    return {key: _first_value(bot, key) for key in bot.version.manifest.tune}


def write_values(path: Path, best: Values) -> None:
    from tomlkit import inline_table  # It is slow to import, and seldom needed.

    with editing_toml(path) as document:
        env = document.setdefault(next((key for key in document if key.lower() == "env"), "env"), inline_table())
        for key, value in best.items():
            env[key] = value if isinstance(env.get(key), int | float) else str(value)


def _read_search(store: Store) -> Search:
    with store.database.as_damage():
        return msgspec.convert(store.database.read(dict, "tuning")[0]["search"], Search)


def _read_comparison(folder: Path) -> tuple[dict[str, str], ComparisonResult] | None:
    """Return the tuned bot's variables and the closing comparison's result, once there is one."""
    if not (folder / COMPARISON / DATABASE).exists():
        return None
    with Store.open(folder / COMPARISON) as store:
        result = read_result(store)
        return (store.entries()[0].env, result) if result else None


def _manifest_of(entry: Entry) -> Path:
    folder = Source(entry.source, entry.command).path
    if (
        not folder
        or not folder.is_dir()
        or league_version_holding(folder)
        or not (path := find_manifest(find_root(folder)))
    ):
        raise InputError(f"--write needs {entry.name} as a folder of your own, with its {MANIFEST}.")
    return path.resolve()


def _first_value(bot: Bot, key: str) -> int | float:
    low, high = bot.version.manifest.tune[key]
    if key not in bot.env:
        advice = suggest(key, bot.env) if bot.env else f'Add one, as in env = {{ {key} = "{low}" }}.'
        raise InputError(f"{bot.name} has a range for {key}, but its env gives that no first value. {advice}")
    try:
        value = type(low)(bot.env[key])
    except ValueError:
        kind = f"a whole number, as its range is. For fractions, write [{low}.0, {high}.0]"
        kind = kind if isinstance(low, int) else "a number"
        raise InputError(f"{bot.name}'s {key} is {bot.env[key]!r}, which isn't {kind}.") from None
    if not low <= value <= high:
        raise InputError(f"{bot.name}'s {key} is {bot.env[key]}, which is outside its range of {low} to {high}.")
    return value
