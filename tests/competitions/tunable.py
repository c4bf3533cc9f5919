"""`tracker`, with its three weights read from variables that start at 0."""

from tests.support import ROOT, write

SOURCE = f"""import os, sys
sys.path.append({str(ROOT / "bots" / "tracker")!r})
import bot as tracker
tracker.FOR_A_DOUBLE = float(os.environ["DOUBLE"])
tracker.FOR_EACH_TILE_OF_MINE_THAT_FITS = float(os.environ["MINE"])
tracker.FOR_EACH_POSSIBLE_REPLY = float(os.environ["REPLY"])
tracker.run(tracker.choose)
"""
MANIFEST = """# A tracker that has yet to learn.
run = ["{python}", "weights.py"]
env = { DOUBLE = "0", MINE = "0", REPLY = "0" }  # In pips.
tune = { DOUBLE = [-10.0, 10.0], MINE = [-10.0, 10.0], REPLY = [-10.0, 10.0] }
"""


def tunable_bot(folder="mine", manifest=MANIFEST, source=SOURCE):
    write(f"{folder}/weights.py", source)
    return write(f"{folder}/bot.toml", manifest)
