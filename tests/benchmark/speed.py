"""The arena's own cost. `make bench` runs this, and docs/methods.md has the figures."""

import argparse
import contextlib
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from arena.results.store import Store

ARENA = [sys.executable, "-P", "-m", "arena"]
HERE = Path(__file__).resolve().parent
CORES = sorted(os.sched_getaffinity(0))
PLIES = 82


def compiled(name):
    subprocess.run(["cc", "-O2", "-o", name, HERE / f"{name}.c"], check=True)
    return f"./{name}"


def on_cores(count):
    return lambda: os.sched_setaffinity(0, CORES[-count:])


def turns_a_second(bots, matches, cores, *flags):
    shutil.rmtree("out", ignore_errors=True)
    command = [*ARENA, "run", *bots, "--deals", str(matches // 2), "--seed", "bench", "--out", "out", *flags]
    started = time.perf_counter()
    subprocess.run(command, capture_output=True, preexec_fn=on_cores(cores), check=True)
    seconds = time.perf_counter() - started
    with Store.open(Path("out")) as store:
        sides = store.matches.outcomes(2).sides
    if len(sides) != matches or sides["fault"].any():
        sys.exit("A match is missing, or a bot faulted, so the figures would mean nothing.")
    return int(sides["moves"].sum()) / seconds


def fastchess(program, games=1500):
    engine = compiled("replayer")
    Path("games.pgn").unlink(missing_ok=True)
    command = [program, *(word for name in "ab" for word in ("-engine", f"cmd={engine}", f"name={name}"))]
    command += ["-each", "tc=60+1", "-rounds", str(games // 2), "-concurrency", "1", "-pgnout", "file=games.pgn"]
    started = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, preexec_fn=on_cores(1), check=True)
    seconds = time.perf_counter() - started
    if Path("games.pgn").read_text().count(f'[PlyCount "{PLIES}"]') != games:
        sys.exit("fastchess didn't play every game to its end.")
    return games * PLIES / seconds


def speed(options):
    bot = compiled("instant")
    bots, matches = (f"a={bot}", f"b={bot}"), options.matches
    trials = {"one core": partial(turns_a_second, bots, matches, 1)}
    if options.fastchess:
        trials["fastchess"] = partial(fastchess, options.fastchess)
    if shutil.which("bwrap"):
        trials["one core, sandboxed"] = partial(turns_a_second, bots, matches, 1, "--sandbox")
    if len(CORES) > 1:
        trials["two cores"] = partial(turns_a_second, bots, matches, 2)
    # They take turns, so that a slow minute on the machine touches them all.
    rounds = [{name: trial() for name, trial in trials.items()} for _ in range(options.repeats)]
    for name in trials:
        rate = statistics.median(rates[name] for rates in rounds)
        ratio = statistics.median(rates["one core"] / rates[name] for rates in rounds)
        print(f"{name:20} {rate:8,.0f} turns a second. One core is {ratio:.2f} times that.")


def timed(python, *words):
    shutil.rmtree("out", ignore_errors=True)
    started = time.perf_counter()
    subprocess.run([python, *ARENA[1:], *map(str, words), "--out", "out"], capture_output=True, check=True)
    return time.perf_counter() - started


SEARCHER = """
import random, time
from arena.dominoes import Deal, Match, Rules, guess_hand
turns, dice = [], random.Random(1)
for label in range(30):
    match = Match(Rules(), Deal.from_seed("search", label))
    hand = match.next_hand()
    while hand.moves:
        turns += [match.turn()] * (len(hand.moves) > 1)
        hand.play(max(hand.moves, key=sum))
started, playouts = time.process_time(), 0
for turn in turns:
    for _ in range(40):
        guess = guess_hand(turn, dice)
        for move in turn.moves:
            hand, playouts = guess.copy(), playouts + 1
            hand.play(move)
            while hand.moves:
                hand.play(dice.choice(hand.moves))
print(playouts / (time.process_time() - started))
"""


def everyday(options):
    def report(what, one, other, repeats=options.repeats):
        pairs = [(one(), other()) for _ in range(repeats)]
        ratio, first = statistics.median(a / b for a, b in pairs), statistics.median(a for a, _ in pairs)
        print(what.format(ratio=f"{ratio:.2f}", first=first), flush=True)

    def run(*words, python=sys.executable):
        return partial(timed, python, "run", *words)

    def search(python):
        return lambda: float(subprocess.check_output([python, "-P", "-c", SEARCHER]))

    many, one_table = run(*["heavy"] * 20, "--deals", 10), run("heavy", "heavy", "--deals", 1900)
    report("Twenty Python bots: {ratio} times one table with as many matches", many, one_table)
    bot = compiled("instant")
    Path("first.py").write_text("from arena.sdk import run\nrun(lambda turn: turn.moves[0])")
    sdk, in_c = run("first.py", "first.py", "--deals", 1500), run(f"a={bot}", f"b={bot}", "--deals", 1500)
    report("Two SDK bots that answer at once: {ratio} times two C bots", sdk, in_c)
    other, beside = options.against or sys.executable, ", {ratio} times the other's" if options.against else ""
    report("A searcher's playouts: {first:,.0f} a second" + beside, search(sys.executable), search(other))
    short = run("--deals", 1), run("--deals", 1, python=other)
    report("A one-deal run: {first:.2f} s" + beside, *short, 3 * options.repeats)


if __name__ == "__main__":
    parts = {"speed": speed, "everyday": everyday}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts, default="speed")
    parser.add_argument("--fastchess", type=os.path.abspath, help="the path of its binary")
    parser.add_argument("--against", type=os.path.abspath, help="the Python that has another version of the arena")
    parser.add_argument("--matches", type=int, default=3000)
    parser.add_argument("--repeats", type=int, default=5)
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        parts[chosen.part](chosen)
