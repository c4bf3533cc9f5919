"""The organiser's view of every entrant. It holds the platform's ids, so it is never published."""

from dataclasses import dataclass

from arena.pairing.round import counted_rounds
from arena.ratings.standings import Leaderboard
from arena.storage.entrants import Entrant, identical_groups, read_entrants
from arena.storage.leaderboard import load_leaderboard, ranked_field
from arena.storage.store import Store
from arena.storage.submissions import Submission, last_submissions


@dataclass(frozen=True)
class Mark:
    id: str | None  # The platform's.
    name: str
    author: str
    state: str  # playing, waiting (for a round), withdrawn, or with no version refused or joined
    version: int | None
    submitted: str | None
    late: bool
    rank: int | None
    rating: float | None
    low: float | None
    high: float | None
    matches: int
    rated_version: int | None  # An earlier one, while `version` is waiting.
    benchmark: bool
    last_refused: bool  # Whether its latest upload or import was.
    sha256: str | None
    commit: str | None
    identical_to: list[str]


def read_marks(store: Store, board: Leaderboard | None = None) -> list[Mark]:
    """In order of name. Pass the leaderboard if you have it already."""
    standings = {row.bot: row for row in (board or load_leaderboard(store)).standings if row.rated}
    rounds = counted_rounds(store.rounds())
    field = set(ranked_field(store.entries(), rounds))
    entrants = sorted(read_entrants(store).values(), key=lambda entrant: entrant.name.casefold())
    identical = {name: group for group in identical_groups(entrants) for name in group}
    submissions, marks = last_submissions(store), []
    for entrant in entrants:
        entry, row, last = entrant.current, standings.get(entrant.name), submissions.get(entrant.id)
        rated = next((version for bot, version in entrant.versions.items() if bot in field), None)
        marks.append(
            Mark(
                id=entrant.platform_id,
                name=entrant.name,
                author=entry.bot.author if entry else "",
                state=_state(entrant, field, last),
                version=entry.version if entry else None,
                submitted=entry.submitted if entry else last.arrived if last else None,
                late=entry.late if entry else bool(last and last.late),
                rank=row.rank if row else None,
                rating=row.rating if row else None,
                low=row.low if row else None,
                high=row.high if row else None,
                matches=row.matches if row else 0,
                rated_version=rated.version if rated and row else None,
                benchmark=bool(entry and entry.benchmark),
                last_refused=bool(last and last.state == "refused"),
                sha256=entry.sha256 if entry else None,
                commit=entry.commit if entry else None,
                identical_to=[name for name in identical.get(entrant.name, ()) if name != entrant.name],
            )
        )
    return marks


def _state(entrant: Entrant, field: set[int], last: Submission | None) -> str:
    if entrant.withdrawn:
        return "withdrawn"
    if entrant.current:
        return "playing" if entrant.current_id in field else "waiting"
    return "refused" if last and last.state == "refused" else "joined"
