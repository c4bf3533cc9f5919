"""Counts the tiles and remembers every pass, then looks one move ahead."""

from arena.sdk import Move, Turn, run


def choose(turn: Turn) -> Move:
    played = {frozenset(event.tile) for event in turn.events if event.act == "play" and event.tile}
    seen = played | set(map(frozenset, turn.hand))
    after = (turn.seat + 1) % turn.rules.players
    lacks = {end for event in turn.events if event.seat == after for end in event.ends or ()}
    possible = [{a, b} for a in range(7) for b in range(a + 1) if {a, b} not in seen and not {a, b} & lacks]

    def merit(move: Move) -> float:
        ends = list(turn.ends or move)
        ends.remove(move[0]) if turn.ends else ends.pop()
        opened = {*ends, move[1]}
        mine = [tile for tile in turn.hand if set(tile) != set(move)]
        fitting = sum(not opened.isdisjoint(tile) for tile in mine)
        answers = sum(not opened.isdisjoint(tile) for tile in possible)
        return 0.4 * sum(move) + 3 * (move[0] == move[1]) + 2 * fitting - answers

    return max(turn.moves, key=merit)


if __name__ == "__main__":
    run(choose)
