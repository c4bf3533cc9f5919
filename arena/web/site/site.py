"""A `Site` renders any page, badge or file of one store's results, by its address within them.

A long list of matches is cut into pages by `PagedMatches`.
"""

import math
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from jinja2 import Environment
from numpy.typing import NDArray

from arena.results.formatting import as_csv, as_json
from arena.results.reviews import SeatReview, read_review
from arena.results.rounds import round_of
from arena.results.schedule import SCHEDULE, PublicSchedule
from arena.web.site import summary
from arena.web.site.charts import heat_rows
from arena.web.site.knockout import Bracket, load_bracket
from arena.web.site.overview import FRONT_PAGE, Overview
from arena.web.site.profiles import find_highlights, load_profile
from arena.web.site.public_results import BotPage, PublicResults
from arena.web.site.replays import match_view, presentation_data, presentation_outcome, replay_values

PER_PAGE = 48
_FEATURED = 4
# With more bots than this, links in the head-to-head table would be most of the page, so a script adds them.
_MOST_LINKED = 60
_ADDRESS = re.compile(r"(replays|pairs|ties)/([a-z0-9-]{1,20})(?:_([2-9]|[1-9][0-9]{1,8}))?\.html")
Page = tuple[str, dict[str, object]]  # A page is a template and its values.


@dataclass(frozen=True)
class PagedMatches:
    stem: str  # The address of each page starts with this.
    matches: NDArray[np.int64]
    pages: int

    @classmethod
    def of(cls, stem: str, matches: NDArray[np.int64], replays: Collection[int] | None) -> "PagedMatches":
        """Cut the matches into pages.

        If only some have `replays`, those come first, and the list ends with the page that has the last of them.
        """
        listed = len(matches)
        if replays is not None:
            watchable = np.array([match in replays for match in matches.tolist()], bool)
            matches, listed = matches[np.argsort(~watchable, kind="stable")], int(watchable.sum())
        return cls(stem, matches, max(1, math.ceil(listed / PER_PAGE)))

    @property
    def unlisted(self) -> int:
        return max(0, len(self.matches) - self.pages * PER_PAGE)

    def address(self, page: int) -> str:
        return f"{self.stem}.html" if page == 1 else f"{self.stem}_{page}.html"

    def addresses(self) -> list[str]:
        return [self.address(page + 1) for page in range(self.pages)]

    def on_page(self, page: int) -> list[int]:
        return list(self.matches[(page - 1) * PER_PAGE : page * PER_PAGE].tolist())


class Site:
    """A site never changes, so threads may share it. If `replays` is None, every match has a replay.

    A league's competition is a site within the league's, whose addresses all begin with `prefix`.
    """

    def __init__(
        self,
        results: PublicResults,
        templates: Environment,
        replays: set[int] | None = None,
        overview: Overview | None = None,
        prefix: str = "",
    ) -> None:
        self.results, self.replays, self.prefix = results, replays, prefix
        self._overview = overview or Overview()
        self.standings_page = FRONT_PAGE if prefix else self._overview.ladder_page
        self._templates = templates
        self._stems = {entrant.stem: entrant for entrant in results.entrants.values()}
        self._numbers = {str(entrant.number): entrant for entrant in results.entrants.values()}

    def render(self, address: str, at: str | None = None, /, **values: Any) -> bytes | None:
        """Return the file at the address, or None if there is none. The templates under extra/ also see `values`.

        A page is to be served `at` its address after the prefix, unless another is given. A replay shows any
        `own_reviews` among the values, as well as the stored ones.
        """
        if address in self._files:
            return self._files[address]()
        at = self.prefix + address if at is None else at
        page = self._page(address, _home_from(at) + self.prefix, values.get("own_reviews", ()))
        return self.render_template(page[0], at, **(values | page[1])) if page else None

    def render_template(self, template: str, at: str, /, **values: object) -> bytes:
        """Render a template as the page `at` an address. Links start with `root` or, outside these results, `home`."""
        results, home = self.results, _home_from(at)
        shared = {"site": self, "results": results, "board": results.board, "snapshot": results.snapshot}
        shared |= {"entrants": results.entrants, "summary": summary, "public_url": "", "is_served": False}
        shared |= {"overview": self._overview, "is_inside": bool(self.prefix) and at.startswith(self.prefix)}
        return (
            self._templates.get_template(template).render(shared | values, home=home, root=home + self.prefix).encode()
        )

    def addresses(self) -> Iterator[str]:
        """Yield every address but those of the downloads that are streamed."""
        yield from (FRONT_PAGE, *self._files, *self._replay_list().addresses())
        for stem in self._stems:
            yield from (f"bots/{stem}.html", f"badges/{stem}.svg")
        for meeting in self.results.board.head_to_head:
            one, other = self.results.entrants[meeting.bot], self.results.entrants[meeting.against]
            if one.number < other.number:
                yield from self._pair_list(one, other).addresses()
        if self.knockout.stages:
            yield "bracket.html"
        if self._can_be_presented:
            yield "presentation.html"
        for tie in self.knockout.ties:
            yield from self._tie_list(tie.stem, tie.matches).addresses()
        yield from (f"replays/{match}.html" for match in sorted(self.replays or ()))

    def has_replay(self, match: int) -> bool:
        return self.results.has_match(match) if self.replays is None else match in self.replays

    def pair_address(self, one: str, other: str) -> str:
        low, high = sorted(self.results.entrants[name].number for name in (one, other))
        return f"pairs/{low}-{high}.html"

    @cached_property
    def schedule(self) -> PublicSchedule:
        return PublicSchedule(self.results.snapshot, () if self.prefix else self._overview.stored)

    def badge_of(self, name: str) -> str | None:
        return entrant.badge if (entrant := self.results.entrants.get(name)) else None

    def entrant_at(self, stem: str) -> BotPage | None:
        return self._stems.get(stem)

    @cached_property
    def knockout(self) -> Bracket:
        return load_bracket(self.results)

    @cached_property
    def _files(self) -> dict[str, Callable[[], bytes]]:
        board = self.results.board
        return {
            "leaderboard.json": lambda: as_json(board).encode(),
            "leaderboard.csv": lambda: as_csv(board).encode(),
            SCHEDULE: lambda: self.schedule.as_json(),
        }

    @property
    def _can_be_presented(self) -> bool:
        results = self.results
        has_podium = self.prefix and results.board.complete and results.ranked and not results.account.headline
        return bool(self.knockout.stages or has_podium)

    def _page(self, address: str, root: str, own_reviews: Sequence[SeatReview]) -> Page | None:
        if address == FRONT_PAGE:
            link = (lambda one, other: root + self.pair_address(one, other)) if self._front["linked"] else None
            return "front.html", self._front | {"heat": heat_rows(self.results.board, link)}
        if address == "bracket.html" and self.knockout.stages:
            return address, {}
        if address == "presentation.html" and self._can_be_presented:
            return address, self._presentation
        if (found := re.fullmatch(r"bots/(.+)\.html", address)) and (bot := self._stems.get(found[1])):
            return "bot.html", {"bot": bot, "profile": load_profile(self.results, bot)}
        if (found := re.fullmatch(r"badges/(.+)\.svg", address)) and (bot := self._stems.get(found[1])):
            return "badge.svg", {"bot": bot}
        if (found := re.fullmatch(r"replays/(0|[1-9][0-9]{0,17})\.html", address)) and self.has_replay(int(found[1])):
            return "replay.html", self._replay(int(found[1]), own_reviews)
        if (found := _ADDRESS.fullmatch(address)) and (listing := self._listing(found[1], found[2])):
            template, matches, values = listing
            page = int(found[3] or 1)
            return (template, {"list": matches, "page": page, **values}) if page <= matches.pages else None
        return None

    def _listing(self, folder: str, stem: str) -> tuple[str, PagedMatches, dict[str, object]] | None:
        if (folder, stem) == ("replays", "index"):
            return "replays.html", self._replay_list(), {}
        if folder == "ties" and (tie := next((tie for tie in self.knockout.ties if tie.stem == stem), None)):
            return "tie.html", self._tie_list(stem, tie.matches), {"tie": tie}
        first, _, second = stem.partition("-")
        one, other = self._numbers.get(first), self._numbers.get(second)
        if folder == "pairs" and one and other and one.number < other.number:
            ranks = self.results.between(one, other).sides[["bot", "rank"]]
            lead = np.sign(np.subtract(*(ranks["rank"][ranks["bot"] == bot.id].astype(int) for bot in (other, one))))
            tally = [int((lead == sign).sum()) for sign in (1, -1, 0)]
            return "pair.html", self._pair_list(one, other), {"one": one, "other": other, "tally": tally}
        return None

    def _replay_list(self) -> PagedMatches:
        every = self.results.snapshot.outcomes.match[::-1]
        return PagedMatches.of("replays/index", every if self.replays is None else np.array(sorted(self.replays)), None)

    def _pair_list(self, one: BotPage, other: BotPage) -> PagedMatches:
        return PagedMatches.of(
            f"pairs/{one.number}-{other.number}", self.results.between(one, other).match, self.replays
        )

    def _tie_list(self, stem: str, matches: list[int]) -> PagedMatches:
        return PagedMatches.of(f"ties/{stem}", np.array(matches, np.int64), self.replays)

    @cached_property
    def _front(self) -> dict[str, object]:
        results = self.results
        rated = [entrant for entrant in results.entrants.values() if entrant.rated]
        closest = (find_highlights(results.counted_for(bot.id), bot.id).closest[:1] for bot in rated[: _FEATURED + 1])
        featured = list(dict.fromkeys(match for found in closest for match in found if self.has_replay(match)))
        linked = len(rated) <= _MOST_LINKED
        return {"rated": rated, "linked": linked, "featured": featured[:_FEATURED]}

    @cached_property
    def _presentation(self) -> dict[str, object]:
        return {"data": presentation_data(self.results, self.knockout), "outcome": presentation_outcome(self.results)}

    def _replay(self, match: int, own_reviews: Sequence[SeatReview]) -> dict[str, object]:
        view = match_view(self.results, match)
        reviews = {one.seat: one for one in (*read_review(self.results.store.folder, view.record), *own_reviews)}
        tie = next((tie for tie in self.knockout.ties if match in tie.matches), None)
        round = round_of(self.results.snapshot.rounds, match)
        about = {"tie": tie, "round": round, "counts": self.results.counts(match)}
        return replay_values(view, list(reviews.values())) | about


def _home_from(address: str) -> str:
    return "../" * address.count("/")
