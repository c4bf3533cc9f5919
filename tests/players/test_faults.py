"""Each vice is played as a real process."""

import pytest

from tests.support import faults_of, play, shown, vice


@pytest.mark.alone
def test_a_fault_forfeits_and_the_tournament_goes_on():
    matches = play(vice("illegal"), "heavy", "random", "--deals", 2)
    assert [fault["kind"] for fault in faults_of(matches)] == ["illegal"] * 8
    assert {row["bot"]: row["faults"] for row in shown("out")["standings"]} == {"illegal": 8, "heavy": 0, "random": 0}
