"""An `Overview` is what every page of a league's site may say of the league's competitions.

It is made from the stored states, and from the results of those that are revealed. So it can give nothing away.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from arena.results.numbered import NumberedCompetition, in_front, last_finished
from arena.web.site import summary
from arena.web.site.public_results import PublicResults

FRONT_PAGE, LADDER_PAGE = "index.html", "ladder.html"
_RESULTS = {"beats": "Beats", "level": "Level with", "loses": "Loses to"}


@dataclass(frozen=True)
class Mention:
    title: str
    folder: str  # Its pages' addresses begin with this.
    page: str
    has_pages: bool
    news: str  # This says how it stands, unless it has a public result.
    headline: str = ""
    places: dict[str, str] = field(default_factory=dict)  # These say how each entrant did in it, by name.


@dataclass(frozen=True)
class Overview:
    stored: Sequence[NumberedCompetition] = ()
    competitions: Sequence[Mention] = ()

    @classmethod
    def of(cls, stored: Sequence[NumberedCompetition], results: Mapping[int, PublicResults]) -> "Overview":
        return cls(stored, [_mention(one, results.get(one.number) if one.revealed else None) for one in stored])

    @property
    def shown(self) -> list[Mention]:
        return [mention for mention in self.competitions if mention.has_pages]

    @property
    def front(self) -> int | None:
        """Return the number of the final whose standings are the front page's."""
        return final.number if (final := in_front(self.stored)) else None

    @property
    def knockout_number(self) -> int | None:
        return knockout.number if (knockout := last_finished(self.stored, "knockout", revealed=True)) else None

    @property
    def knockout(self) -> Mention | None:
        return self.competitions[number - 1] if (number := self.knockout_number) else None

    @property
    def ladder_page(self) -> str:
        return LADDER_PAGE if self.front else FRONT_PAGE


def _mention(competition: NumberedCompetition, results: PublicResults | None) -> Mention:
    title, folder = competition.title.capitalize(), f"{competition.listed.folder}/"
    page = folder + ("bracket.html" if results and results.board.bracket else FRONT_PAGE)
    if results and competition.state == "finished":
        return Mention(title, folder, page, True, "", summary.headline(results), _places(results))
    news = {
        "waiting": "is about to start.",
        "playing": f"is held up. {competition.reason}" if competition.reason else "is being played.",
        "finished": "is over. Its result is still to be revealed.",
        "failed": f"couldn't start. {competition.reason}",
        "cancelled": "was cancelled.",
    }
    return Mention(title, folder, page, results is not None, f"{title} {news[competition.state]}")


def _places(results: PublicResults) -> dict[str, str]:
    board = results.board
    if board.bracket:
        return {name: stage.capitalize() for name, stage in results.snapshot.stages_reached().items()}
    if scores := results.benchmark_scores:
        said = defaultdict(list)
        for benchmark, by_entrant in scores.items():
            for name, score in by_entrant.items():
                said[name].append(f"{_RESULTS[score.result]} {benchmark} ({score.score:.0%})")
        return {name: ". ".join(sentences) for name, sentences in said.items()}
    return {
        name: summary.place(results, entrant)
        for name, entrant in results.entrants.items()
        if not entrant.entry.benchmark
    }
