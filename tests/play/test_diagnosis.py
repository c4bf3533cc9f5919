"""Which lines of a real runtime's dying words a fault quotes."""

import subprocess
import sys

import pytest

from arena.play.diagnosis import quote_log
from arena.play.process import LogBuffer
from tests.support import needs, write

C = "#include <stdlib.h>\nint main(int n, char **v) { volatile char *hand = malloc(7); return hand[6 + n]; }"
GO = 'package main\nfunc pick() { panic("no tile") }\nfunc main() { pick() }'
JAVA = 'class A { static void f(int n) { if (n == 0) throw new IllegalStateException("no tile"); f(n - 1); }\n'
JAVA += "public static void main(String[] words) { f(5); } }"
RUST = 'fn main() { panic!("no tile"); }'


@pytest.mark.parametrize(
    ("file", "source", "command", "quoted"),
    [
        pytest.param("a.c", C, "cc -fsanitize=address a.c && ./a.out", "heap-buffer-overflow", marks=needs("cc")),
        pytest.param("a.go", GO, "go build a.go && ./a", "panic: no tile", marks=needs("go")),
        pytest.param("A.java", JAVA, "java A.java", "IllegalStateException: no tile", marks=needs("java")),
        pytest.param("a.js", "null.tile", "node a.js", "TypeError: Cannot read", marks=needs("node")),
        pytest.param("a.rs", RUST, "rustc a.rs && RUST_BACKTRACE=1 ./a", "no tile", marks=needs("rustc")),
        ("a.py", "{}['tile']", f"{sys.executable} a.py", "KeyError: 'tile'"),
    ],
    ids=["AddressSanitizer", "go", "java", "node", "rust", "python"],
)
def test_the_line_that_names_the_error_is_quoted(file, source, command, quoted):
    write(file, source)
    log = LogBuffer()
    log.write(b"thinking\n" * 5000 + subprocess.run(command, shell=True, capture_output=True).stderr)
    assert quoted in quote_log(log.recent)


def test_an_error_that_the_bot_only_reported_is_not_taken_for_the_cause():
    log = b"Error: retrying\n    at think (bot.js:3)\npanic: not really\none\ntwo\nthree\n"
    assert quote_log(log) == 'its log ends "one | two | three"'
    assert not quote_log(b"\n")
