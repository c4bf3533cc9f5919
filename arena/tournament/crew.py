"""The players that a worker keeps running from one match to the next."""

from collections.abc import Callable, Iterable
from time import monotonic

import trio

from arena.dominoes import Deal
from arena.faults import Foul
from arena.players.build import BuildFailed, build_if_stale
from arena.players.house import installed
from arena.players.launch import missing_toolchain
from arena.players.player import Player
from arena.players.supervisor import Supervisor
from arena.tournament.jobs import Pairing, Report, Setup
from arena.tournament.referee import Referee

Role = tuple[int, int]  # A bot's id, and which of its side's seats.


class Crew:
    def __init__(self, setup: Setup, supervisor: Supervisor, report: Callable[[], Report]) -> None:
        self._setup = setup
        self._bots = {number: installed(bot) for number, bot in setup.bots.items()}
        self._supervisor = supervisor
        self._report = report
        self._players: dict[Role, Player] = {}
        self._last_deal = -1

    async def audition(self, bot: int) -> None:
        await self.dismiss()
        player = self._player((bot, 0))
        player.log.mark("trial launch")
        try:
            await build_if_stale(player.bot, self._supervisor, lambda text: self._report().notices.append(text))
            await player.start()
        except (BuildFailed, Foul) as failure:
            self._report().broken[bot] = str(failure)
            self._report().lacking = missing_toolchain(player.bot)
        await self.dismiss()

    async def play(self, pairing: Pairing, benched: frozenset[int]) -> None:
        rules = self._setup.rules
        roles = [(bot, partner) for partner in range(rules.players // rules.sides) for bot in pairing.bots]
        # A process only ever moves on to later deals, so it can't meet one twice.
        deal = pairing.match // rules.sides
        await self.dismiss(keep=roles if deal > self._last_deal else ())
        self._last_deal = deal
        players = [self._player(role) for role in roles]
        for seat, player in enumerate(players):
            player.log.mark(f"match {pairing.match}, seat {seat}")
        referee = Referee(rules, Deal(pairing.key), players)
        await referee.play([side for side, bot in enumerate(pairing.bots) if bot in benched])
        for fault in referee.faults:
            players[fault.seat].log.mark(f"{fault.kind}: {fault.detail()}")
        self._report().records.append(referee.record(pairing.match, pairing.bots))
        self.collect_logs()
        # Asking a bot lets trio run now and then, but a match may have asked nobody.
        if monotonic() > self._supervisor.patrol_due:
            self._supervisor.patrol()
            await trio.lowlevel.checkpoint()

    async def dismiss(self, keep: Iterable[Role] = ()) -> None:
        if leaving := self._players.keys() - keep:
            async with trio.open_nursery() as nursery:
                for role in leaving:
                    nursery.start_soon(self._players[role].retire)
            self.collect_logs()
            for role in leaving:
                del self._players[role]

    def collect_logs(self) -> None:
        report = self._report()
        for (bot, _), player in self._players.items():
            report.logs.setdefault(bot, bytearray()).extend(player.log.take())
            if player.log.first_stray:
                report.strays[bot], player.log.first_stray = player.log.first_stray, b""

    def _player(self, role: Role) -> Player:
        if role not in self._players:
            self._players[role] = Player(self._bots[role[0]], self._setup.rules, self._supervisor)
        return self._players[role]
