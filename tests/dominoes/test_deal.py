import hashlib
import hmac
from collections import Counter

import numpy as np
import pytest
from scipy.stats import chi2, chisquare

from arena.dominoes import Deal


def test_a_fixed_seed_deals_what_it_always_has():
    deal = Deal.from_seed("pinned", "0,1/0")
    assert deal.deck(0).hex() == "030d161a1710020e19041408110c0a181207011b06050b13150f0900"
    assert deal.deck(1).hex() == "12100b050e081b1a0f150c06140a00041901031718070d1611020913"
    assert (deal.drawn_leader(2), deal.bot_seed(0)) == (1, 2680569487)


def test_the_documented_method_gives_the_same_deck():
    key = hmac.new(b"pinned", b"0,1/0", hashlib.sha256).digest()
    stream = hashlib.shake_256(key + b"hand 3").digest(224)
    assert list(Deal(key).deck(3)) == sorted(range(28), key=lambda tile: stream[tile * 8 : tile * 8 + 8])


def test_every_tile_is_as_likely_in_every_place_and_after_every_other():
    decks = np.array([list(Deal.from_seed("uniform", n // 10).deck(n % 10)) for n in range(28_000)])
    places = np.array([np.bincount(column, minlength=28) for column in decks.T])
    assert 0.001 < chi2.sf(((places - 1000) ** 2 / 1000).sum() * 27 / 28, 27 * 27) < 0.999
    first_two = Counter(map(tuple, decks[:, :2]))
    assert len(first_two) == 28 * 27
    assert chisquare(list(first_two.values())).pvalue > 0.001


@pytest.mark.parametrize("players", [2, 3, 4])
def test_every_seat_is_as_likely_to_lead(players):
    leads = Counter(Deal.from_seed("lead", number).drawn_leader(players) for number in range(6000))
    assert len(leads) == players
    assert chisquare(list(leads.values())).pvalue > 0.001
