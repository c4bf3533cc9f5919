"""The reading commands, given a server's URL."""

import pytest

from arena.errors import InputError
from arena.results import readers as remote
from arena.results.outcomes import MatchFilter
from arena.results.readers import open_results
from arena.results.verify import verify
from tests.simulation import fits

pytestmark = pytest.mark.xdist_group("served")


def test_it_verifies(contest):
    said = " ".join(verify(contest.server.url))
    assert "The commitments hold" in said
    assert "standings follow" in said


def test_its_pages_of_matches_agree_with_its_download(contest, monkeypatch):
    monkeypatch.setattr(remote, "_PAGE_SIZE", 2)
    wanted = MatchFilter("ann", "bob", "won")
    with open_results(contest.server.url) as results:
        matches = list(results.matches())[:12]
        listed = [match.match for match in results.summaries(wanted)]
        numbers = [match.match for match in matches]
        assert [n for n in listed if n in numbers] == [match.match for match in matches if fits(match, wanted)]
        assert len(list(results.summaries(MatchFilter()))) >= 12
        assert results.match(numbers[5]) == matches[5]
        with pytest.raises(InputError, match="has no match 99999999"):
            results.match(99_999_999)
