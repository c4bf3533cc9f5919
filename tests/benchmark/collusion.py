"""How often a bot that throws its matches to one rival is found, and how often an honest field is questioned.

python -m tests.benchmark.collusion
"""

from tests.results.collusion import rates

for bots, deals in ((40, 100), (40, 20), (8, 100), (40, 1000)):
    found, questioned = rates(1000, bots, deals)
    print(f"{bots} entrants, {deals} deals a table: found in {found:.1%}, honest fields questioned in {questioned:.1%}")
