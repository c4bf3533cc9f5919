"""Measures the first bot of a tournament: `python -m tests.benchmark.strength` and then the words of `arena run`."""

import json
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict

from tests.support import ARENA


def share_beaten(match, bot):
    """The share of the other sides that the bot finished above. A level one counts half."""
    others = list(match["ranks"])
    mine = others.pop(match["bots"].index(bot))
    return statistics.mean((mine < other) + (mine == other) / 2 for other in others)


def main(words):
    bot = words[0]
    by_deal, times, matches, faults = defaultdict(list), [], 0, 0
    with tempfile.TemporaryDirectory() as folder:
        subprocess.check_call([*ARENA, "run", *words, "--out", f"{folder}/out"], stdout=subprocess.DEVNULL)
        lines = subprocess.check_output([*ARENA, "export", f"{folder}/out"]).splitlines()
    for match in map(json.loads, lines):
        matches += 1
        faults += len(match["faults"])
        by_deal[match["deal"]].append(share_beaten(match, bot))
        events = (event for hand in match["hands"] for event in hand["events"])
        times += [event["ms"] for event in events if "ms" in event and match["bots"][event["seat"]] == bot]
    # The matches of a deal share their luck, so the deal is the unit of the interval.
    shares = list(map(statistics.mean, by_deal.values()))
    share, margin = statistics.mean(shares), 1.96 * statistics.stdev(shares) / len(shares) ** 0.5
    print(f"{bot}: {share:.1%} ({share - margin:.1%} to {share + margin:.1%}) of {matches} matches, {faults} faults")
    if times:
        print(f"ms a move: mean {statistics.mean(times):.2f}, worst {max(times):.0f}")


if __name__ == "__main__":
    main(sys.argv[1:])
