"""This module puts rules and limits into plain words."""

from arena.dominoes import Rules
from arena.dominoes.faults import BENCH_AFTER
from arena.dominoes.limits import NO_LIMIT_MS, Limits
from arena.text import counted, duration

BENCHING = (
    f"A bot that faults in each of its first {BENCH_AFTER} matches at a table is “benched”: it isn't started there "
    "again in that round, and forfeits the rest of that table's matches."
)
_SEATS = {2: "two players", 3: "three players", 4: "four players"}


def points(rules: Rules, count: int) -> str:
    return counted(count, "hand" if rules.score == "hands" and not rules.capicua else "point")


def describe_rules(rules: Rules) -> str:
    who = "two teams of two" if rules.teams else _SEATS[rules.players]
    parts = [f"{rules.game.capitalize()} dominoes for {who}", f"{counted(rules.hand_size, 'tile')} each"]
    if rules.tiles != "double-six":
        parts[-1] += f" from a {rules.tiles} set"
    parts.append(f"to {points(rules, rules.target)}")
    if rules.score == "all":
        parts.append("every pip left is scored")
    if rules.score == "hands" and rules.capicua:
        parts.append("a hand scores 1")
    if rules.block == "seat" and rules.teams:
        parts.append("the lightest seat wins a block")
    if rules.capicua:
        parts.append(f"a capicúa adds {rules.capicua:,}")
    if rules.first_lead == "double-six":
        parts.append("the highest double leads first")
    if rules.next_lead == "winner":
        parts.append("the winner leads the next hand")
    if rules.subtract_own:
        parts.append("a block scores less the winner's own pips")
    if rules.tie != "none":
        parts.append(f"a tied block goes to the {rules.tie}")
    return ", ".join(parts) + "."


def explain_rules(rules: Rules) -> list[str]:
    """Explain every option, for a reader who hasn't played."""
    who = (
        "Two teams of two play, with partners across the table"
        if rules.teams
        else f"{_SEATS[rules.players].capitalize()} sit at a table"
    )
    stuck = "draws until it can, and passes once the boneyard is empty" if rules.game == "draw" else "passes"
    first = "The first lead is drawn for" if rules.first_lead == "drawn" else "The highest double leads the first hand"
    later = "the lead passes to the left" if rules.next_lead == "left" else "the winner of each hand leads the next"
    less = ", less its own after a block" if rules.subtract_own else ""
    tie = {
        "none": "A tie scores nothing.",
        "leader": "A tie goes to the first tied side in order of play from the leader.",
        "blocker": "A tie goes to the first tied side in order of play from whoever laid the last tile.",
    }[rules.tie]
    lightest = "the side of the seat" if rules.block == "seat" and rules.teams else "the side"
    scored = {
        "others": f"the pips that its opponents still hold{less}",
        "all": "every pip that is left, its own side's too",
        "hands": "1, whatever the pips",
    }[rules.score]
    capicua = f" Going out with a tile that fits both of two different ends, a capicúa, adds {rules.capicua:,}."
    return [
        f"{who}. Each seat is dealt {counted(rules.hand_size, 'tile')} from a {rules.tiles} set.",
        f"{first}, and then {later}. A seat that can't play {stuck}.",
        f"Laying your last tile wins the hand. If play is blocked, {lightest} with the fewest pips wins. {tie}",
        f"The winner scores {scored}.{capicua if rules.capicua else ''} "
        f"The first side with {points(rules, rules.target)} wins the match.",
    ]


def explain_limits(limits: Limits) -> list[str]:
    bank = f", with {duration(limits.bank_ms)} in reserve for each match" if limits.bank_ms else ""
    timed = f"A bot has {duration(limits.move_ms)} for each move{bank}."
    memory = f"{limits.memory_mb // 1024} GiB" if limits.memory_mb % 1024 == 0 else f"{limits.memory_mb:,} MiB"
    return [
        "Moves have no time limit." if limits.move_ms == NO_LIMIT_MS else timed,
        f"It has {duration(limits.start_ms)} to start, and {memory} of memory.",
        "A bot that breaks a limit, crashes or makes an illegal move forfeits the match.",
    ]
