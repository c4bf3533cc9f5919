"""Which matches each worker plays next. No I/O.

A *lane* is a run of one table's deals in one rotation. A worker stays in its lane, because its bots
can then keep running. With no lane left, it takes the far half of the longest.
"""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass

from arena.schedule.round import Round
from arena.tournament.benching import Bench
from arena.tournament.jobs import Block, Pairing

_LARGEST_BLOCK = 2000
_WORTH_SPLITTING = 0.5  # Seconds of play. Less isn't worth starting new bots for.


@dataclass(eq=False)
class Lane:
    table: int
    rotation: int
    deals: range  # Indexes at the table, still to hand out.
    block_size: int = 1
    pace: float | None = None  # Seconds a match.


def whole_lanes(plan: Round) -> Iterator[Lane]:
    for table in range(len(plan.tables)):
        for rotation in range(plan.sides):
            yield Lane(table, rotation, range(plan.deals))


class Dispatcher:
    def __init__(self, plan: Round, lanes: Iterable[Lane], played: Container[int], bench: Bench) -> None:
        self._plan = plan
        self._unopened = iter(lanes)
        self._played = played
        self._bench = bench
        self._waiting: list[Lane] = []  # Opened, with no worker in them.
        self._owned: dict[object, Lane] = {}

    def take(self, worker: object) -> Block | None:
        """None if nothing can start until other blocks are in."""
        while lane := self._lane_for(worker):
            if block := self._cut_block(lane):
                return block
        return None

    def finished(self, worker: object, block: Block, seconds: float, target: float) -> None:
        """Size the lane's next block to last about `target` seconds."""
        lane = self._owned[worker]
        lane.pace = seconds / len(block.pairings)
        lane.block_size = max(1, min(int(target / max(lane.pace, 1e-6)), lane.block_size * 8, _LARGEST_BLOCK))

    def lost(self, worker: object, block: Block) -> None:
        lane = self._owned.pop(worker)
        first, last = (self._plan.locate(block.pairings[end].match)[1] for end in (0, -1))
        self._waiting[:0] = [Lane(lane.table, lane.rotation, range(first, last + 1)), lane]

    def release(self, worker: object) -> None:
        if lane := self._owned.pop(worker, None):
            self._waiting.insert(0, lane)

    def _lane_for(self, worker: object) -> Lane | None:
        self.release(worker)
        self._waiting = [lane for lane in self._waiting if lane.deals]
        lane = next(filter(self._can_start, self._waiting), None) or self._open_lane() or self._split_lane()
        if lane:
            self._waiting.remove(lane)
            self._owned[worker] = lane
        return lane

    def _open_lane(self) -> Lane | None:
        for lane in self._unopened:
            self._waiting.append(lane)
            if self._can_start(lane):
                return lane
        return None

    def _split_lane(self) -> Lane | None:
        def seconds_left(lane: Lane) -> float:
            return len(lane.deals) * (_WORTH_SPLITTING if lane.pace is None else lane.pace)

        for lane in sorted(self._owned.values(), key=seconds_left, reverse=True):
            if lane.deals and seconds_left(lane) >= _WORTH_SPLITTING and self._can_start(lane):
                middle = len(lane.deals) // 2 if self._bench.benched(lane.table) is not None else 0
                lane.deals, far = lane.deals[:middle], lane.deals[middle:]
                self._waiting.append(Lane(lane.table, lane.rotation, far, pace=lane.pace))
                return self._waiting[-1]
        return None

    def _can_start(self, lane: Lane) -> bool:
        return self._bench.is_trial(lane.deals[0], lane.rotation) or self._bench.benched(lane.table) is not None

    def _cut_block(self, lane: Lane) -> Block | None:
        plan, table, rotation = self._plan, lane.table, lane.rotation
        benched = self._bench.benched(table)
        pairings = []
        for index in lane.deals:
            lane.deals = lane.deals[1:]
            if (match := plan.match_number(table, index, rotation)) not in self._played:
                pairings.append(Pairing(match, plan.deal(table, index).key, plan.seating(table, index, rotation)))
            if len(pairings) == lane.block_size or benched is None:
                break
        return Block(pairings, benched or frozenset()) if pairings else None
