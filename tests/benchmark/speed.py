"""The arena's own cost. `make bench` runs this, and docs/speed.md has the figures."""

import argparse
import contextlib
import json
import os
import re
import select
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path
from typing import NamedTuple

import psutil

from arena.dominoes import Deal, Match, Rules
from arena.dominoes.messages import turn_line
from arena.programs.manifest import read_manifest
from arena.results.store import Store

ARENA = [sys.executable, "-P", "-m", "arena"]
HERE = Path(__file__).resolve().parent
CORES = sorted(os.sched_getaffinity(0))
PLIES = 82


class Run(NamedTuple):
    seconds: float
    turns: int
    storing_share: float  # Of a core, for each worker, while matches are being played.
    peak_mb: float  # Of the arena and its workers together.
    disk: int

    @property
    def rate(self):
        return self.turns / self.seconds


def compiled(name):
    subprocess.run(["cc", "-O2", "-o", name, HERE / f"{name}.c"], check=True)
    return f"./{name}"


def on_cores(count):
    return lambda: os.sched_setaffinity(0, CORES[-count:])


def floor(bot, turns=200_000):
    """A bare blocking write and read of a turn from the middle of a hand."""
    hand = Match(Rules(), Deal.from_seed("floor")).next_hand()
    for _ in range(5):
        hand.play(hand.moves[0])
    line = turn_line(1000, hand, [10, 22], 1000, 2000)
    on_cores(1)()
    with subprocess.Popen([bot], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        to_bot, from_bot = process.stdin.fileno(), process.stdout.fileno()
        started = time.perf_counter()
        for _ in range(turns):
            os.write(to_bot, line)
            os.read(from_bot, 4096)
        seconds = time.perf_counter() - started
    os.sched_setaffinity(0, CORES)
    return turns / seconds


def tournament(bots, matches, cores, *flags):
    shutil.rmtree("out", ignore_errors=True)
    command = [*ARENA, "run", *bots, "--deals", str(matches // 2), "--seed", "bench", "--out", "out", *flags]
    samples, peaks = [], {}
    started = time.perf_counter()
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, preexec_fn=on_cores(cores))
    descriptor = os.pidfd_open(process.pid)
    workers = []
    # Rating the bots comes after the workers have gone, and its peak of memory is brief.
    while not select.select([descriptor], [], [], 0.01 if samples and not workers else 0.25)[0]:
        with contextlib.suppress(psutil.Error, OSError, TypeError):
            workers = [p for p in process.children(recursive=True) if "arena.play.worker" in p.cmdline()]
            if workers and os.path.exists("out/results.db"):
                samples.append((time.perf_counter(), sum(process.cpu_times()[:2])))
            for member in (process, *workers):
                peaks[member.pid] = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{member.pid}/status").read_text())[1])
    seconds = time.perf_counter() - started
    os.close(descriptor)
    if process.wait():
        sys.exit(f"{command} failed")
    with Store.open(Path("out")) as store:
        sides = store.matches.outcomes(2).sides
    if len(sides) != matches or sides["fault"].any():
        sys.exit("A match is missing, or a bot faulted, so the figures would mean nothing.")
    (first, first_cpu), (last, last_cpu) = samples[0], samples[-1]
    share = (last_cpu - first_cpu) / (last - first) / cores
    return Run(seconds, int(sides["moves"].sum()), share, sum(peaks.values()) / 1024, os.path.getsize("out/results.db"))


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
    trials = {"floor": lambda: floor(bot), "one core": lambda: tournament(bots, matches, 1).rate}
    if options.fastchess:
        trials["fastchess"] = lambda: fastchess(options.fastchess)
    if shutil.which("bwrap"):
        trials["one core, sandboxed"] = lambda: tournament(bots, matches, 1, "--sandbox").rate
    pairs = []
    if len(CORES) > 1:
        trials["two cores"] = lambda: pairs.append(tournament(bots, matches, 2)) or pairs[-1].rate
    # In turn, so that a slow minute on the machine touches them all.
    rounds = [{name: trial() for name, trial in trials.items()} for _ in range(options.repeats)]
    rates = {name: statistics.median(figures[name] for figures in rounds) for name in trials}
    for name, rate in rates.items():
        spread = " ".join(f"{figures[name]:,.0f}" for figures in rounds)
        against = f"{rate / rates['floor']:.2f} of the floor, {rate / rates['one core']:.2f} of one core"
        print(f"{name:20} {rate:8,.0f} turns/s   {against}   ({spread})")
    if options.fastchess:
        print(f"One core is {rates['one core'] / rates['fastchess']:.1f} times fastchess.")
    if pairs:
        print(f"Storing takes {statistics.median(run.storing_share for run in pairs):.1%} of a core for each worker.")


def timed(*words, command=ARENA):
    """Seconds, and the CPU seconds of the storing process alone."""
    shutil.rmtree("out", ignore_errors=True)
    started = time.perf_counter()
    process = psutil.Popen(
        [*command, *map(str, words), "--out", "out"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    seconds, cpu = time.perf_counter() - started, sum(process.cpu_times()[:2])
    if process.wait() not in (0, 4):
        sys.exit(f"{words} failed")
    return seconds, cpu


def everyday(options):
    def ratio(one, other, repeats=options.repeats):
        return statistics.median(one() / other() for _ in range(repeats))

    def run(*words, **more):
        return lambda: timed("run", *words, **more)[0]

    many = ratio(run(*["heavy"] * 20, "--deals", 10), run("heavy", "heavy", "--deals", 1900))
    print(f"Twenty Python bots at 10 deals a table: {many:.2f} times one table with as many matches", flush=True)
    bot = compiled("instant")
    Path("first.py").write_text("from arena.sdk import run\nrun(lambda turn: turn.moves[0])")
    sdk = ratio(run("first.py", "first.py", "--deals", 1500), run(f"a={bot}", f"b={bot}", "--deals", 1500))
    print(f"Two SDK bots that answer at once: {sdk:.2f} times two C bots", flush=True)

    def compare(deals, jobs):
        return timed("compare", "tracker", "heavy", "--elo1", 0.01, "--deals", deals, "--jobs", jobs)

    jobs, (start, start_cpu) = len(CORES), compare(1, len(CORES))
    (alone, _), (seconds, cpu) = compare(600, 1), compare(600 * jobs, jobs)
    rates = f"{600 / (alone - start):.0f} deals/s on one core and {600 * jobs / (seconds - start):.0f} on {jobs}"
    print(
        f"compare: {rates}; storing takes {(cpu - start_cpu) / (seconds - start) / jobs:.1%} of a core for each worker"
    )
    if options.against:
        quick = ratio(run("--deals", 1), run("--deals", 1, command=[options.against]), 3 * options.repeats)
        print(f"A one-deal run: {quick:.2f} times as long as with {options.against}")


def scale(options):
    bot = compiled("instant")
    for matches in (10_000, 100_000):
        run = tournament((f"a={bot}", f"b={bot}"), matches, min(2, len(CORES)))
        print(f"{matches:7,} matches: {run.seconds:.1f} s, {run.peak_mb:.0f} MiB, {run.disk / matches:,.0f} bytes each")
    started = time.perf_counter()
    export = subprocess.Popen([*ARENA, "export", "out"], stdout=subprocess.PIPE)
    peak = 0
    while export.stdout.read(1 << 24):
        with contextlib.suppress(psutil.Error):
            peak = max(peak, psutil.Process(export.pid).memory_info().rss)
    print(f"Exporting them: {time.perf_counter() - started:.1f} s, {peak / 2**20:.0f} MiB")
    print(f"heavy against heavy: {tournament(('heavy', 'heavy'), 2000, 1).disk / 2000:,.0f} bytes a match")


def starting(options):
    for name, command in (
        ("arena --help", [*ARENA, "--help"]),
        ("import arena.sdk", [sys.executable, "-c", "import arena.sdk"]),
    ):
        times = timeit.repeat(partial(subprocess.check_output, command), number=1, repeat=11)
        print(f"{name}: {statistics.median(times) * 1000:.0f} ms, with Python's own start")
    subprocess.run([*ARENA, "new", "java", "jvm"], check=True, capture_output=True)
    checked = subprocess.run([*ARENA, "check", "jvm", "--preset", "duel"], check=True, capture_output=True, text=True)
    launch = float(re.search(r"ready: after ([\d.]+) ms", checked.stdout)[1]) / 1000
    counter = f"sh -c 'echo >> ../launches; exec \"$@\"' sh {shlex.join(read_manifest(Path('jvm')).run)}"
    Path("jvm/bot.toml").write_text(f"run = {json.dumps(counter)}")
    cores = min(2, len(CORES))
    run = tournament(("a=jvm", "b=jvm"), 10_000, cores)
    launches = len(Path("launches").read_text())
    share = launches * launch / (run.seconds * cores)
    print(f"JVMs, 10,000 matches: {run.seconds:.1f} s, {launches} launches of {launch:.2f} s, {share:.1%} starting")


if __name__ == "__main__":
    parts = {"speed": speed, "everyday": everyday, "scale": scale, "starting": starting}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts, default="speed")
    parser.add_argument("--fastchess", type=os.path.abspath, help="the path of its binary")
    parser.add_argument("--against", type=os.path.abspath, help="another version's arena command")
    parser.add_argument("--matches", type=int, default=10_000)
    parser.add_argument("--repeats", type=int, default=3)
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        parts[chosen.part](chosen)
