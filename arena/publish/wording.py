"""Rules and limits in plain words."""

from arena.dominoes import Rules
from arena.text import counted

_SEATS = {2: "two players", 3: "three players", 4: "four players"}


def describe_rules(rules: Rules) -> str:
    who = "two teams of two" if rules.teams else _SEATS[rules.players]
    parts = [f"{rules.game.capitalize()} dominoes for {who}", f"{counted(rules.hand_size, 'tile')} each"]
    parts.append(f"to {counted(rules.target, 'point')}")
    if rules.first_lead == "double-six":
        parts.append("the highest double leads first")
    if rules.next_lead == "winner":
        parts.append("the winner leads the next hand")
    if rules.subtract_own:
        parts.append("a block scores less the winner's own pips")
    if rules.tie != "none":
        parts.append(f"a tied block goes to the {rules.tie}")
    return ", ".join(parts) + "."
