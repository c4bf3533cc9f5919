import base64
import tracemalloc
from itertools import pairwise

import msgpack
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.dominoes.answers import MAX_LINE, AnswerReader, decode_line, name_mistake, read_move, read_note
from arena.dominoes.faults import FaultError
from tests.support import encode

MOVES = ((1, 0), (0, 4))
LEAVES = st.none() | st.booleans() | st.integers(-2, 6) | st.floats() | st.text(max_size=9) | st.binary(max_size=9)
LEAVES |= st.just(msgpack.Timestamp(1)) | st.just(msgpack.ExtType(5, b"\x01\x00"))
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=2))
PLAYS = st.fixed_dictionaries({"type": st.just("play")}, optional={"id": VALUES, "tile": VALUES, "note": VALUES})
PIECES = st.binary() | st.just(b"\n") | st.binary().map(base64.encodebytes) | PLAYS.map(encode) | VALUES.map(encode)


def read(*chunks):
    strays = []
    reader = AnswerReader(strays.append)
    reader.wanted = b"play"
    for chunk in chunks:
        reader.feed(chunk)
    return repr(list(reader.answers)), strays, reader.partial


@settings(max_examples=400)
@given(st.lists(PIECES).map(b"".join), st.lists(st.integers(0, 500)))
def test_where_the_bytes_are_split_makes_no_difference(data, cuts):
    edges = [0, *sorted(cuts), len(data) + 500]
    _, strays, partial = whole = read(data)
    assert read(*(data[start:end] for start, end in pairwise(edges))) == whole
    assert "\n" not in (name_mistake(strays, partial, b"play") or "")


@settings(max_examples=400)
@given(st.lists(PIECES).map(b"".join))
def test_an_answer_on_its_own_line_is_found_after_any_bytes(noise):
    assert "b'id': 123456}]" in read(noise, b"\n", encode({"type": "play", "id": 123456}))[0]


@settings(max_examples=500)
@given(PLAYS, st.booleans())
def test_any_play_is_a_legal_move_or_a_short_printable_fault(play, right_id):
    message = decode_line(encode(play | {"id": 1} if right_id else play))
    assert len(read_note(message).encode()) <= 800
    try:
        assert read_move(message, 1, MOVES) in MOVES
    except FaultError as error:
        assert error.kind in ("illegal", "protocol")
        assert len(str(error)) < 2000
        assert "\x1b" not in str(error)


@pytest.mark.parametrize(
    ("play", "kind"),
    [({"id": 1, "tile": [True, False]}, "illegal"), ({"id": True, "tile": [1, 0]}, "protocol"), ({"id": 1}, "illegal")],
)
def test_booleans_are_not_numbers(play, kind):
    with pytest.raises(FaultError) as caught:
        read_move(decode_line(encode(play)), 1, MOVES)
    assert caught.value.kind == kind


def test_a_deeply_nested_tile_is_merely_illegal():
    message = decode_line(base64.b64encode(b"\x82\xa2id\x01\xa4tile" + b"\x91" * 1000 + b"\x00"))
    with pytest.raises(FaultError, match=r"It played \[\[\[\.\.\.\]\]\]"):
        read_move(message, 1, MOVES)


def test_headers_that_promise_huge_arrays_reserve_nothing():
    tracemalloc.start()
    message = decode_line(base64.b64encode(b"\xdc\xb0\x00" * 16_000))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert message is None
    assert peak < 1_000_000


def test_the_longest_line_is_64_kib():
    assert read(b"x" * MAX_LINE, b"\n")[1] == [b"x" * MAX_LINE]
    with pytest.raises(FaultError, match="64 KiB"):
        read(b"x" * MAX_LINE, b"x")
