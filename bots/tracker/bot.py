"""Counts the tiles and remembers every pass, to leave ends that suit it and not the next seat."""

from arena.sdk import Move, Tile, Turn, run

SETS = {
    name: {(high, low) for high in range(most + 1) for low in range(high + 1)}
    for name, most in [("double-six", 6), ("double-nine", 9)]
}

# What a move earns, in pips shed.
FOR_A_DOUBLE = 6  # It fits only one number, so it is the hardest tile to be rid of.
FOR_EACH_TILE_OF_MINE_THAT_FITS = 2
FOR_EACH_POSSIBLE_REPLY = -2


def choose(turn: Turn) -> Move:
    # Even with teams, the next seat is an opponent.
    theirs = could_hold(turn, (turn.seat + 1) % turn.rules.players)

    def merit(move: Move) -> int:
        ends = ends_after(turn.ends, move)
        mine = set(turn.hand) - {tile_of(move)}
        return (
            sum(move)
            + FOR_A_DOUBLE * (move[0] == move[1])
            + FOR_EACH_TILE_OF_MINE_THAT_FITS * len(fitting(mine, ends))
            + FOR_EACH_POSSIBLE_REPLY * len(fitting(theirs, ends))
        )

    return max(turn.moves, key=merit)


def could_hold(turn: Turn, seat: int) -> set[Tile]:
    """The tiles that haven't been seen, less those that the seat has shown it lacks."""
    unseen = SETS[turn.rules.tiles] - set(turn.hand)
    lacks: set[int] = set()
    for event in turn.events:
        if event.act == "play" and event.tile:
            unseen.discard(tile_of(event.tile))
        elif event.seat == seat and event.ends:
            if event.act == "draw":
                lacks.clear()  # The new tile may show a number that the seat used to lack.
            lacks.update(event.ends)
    return unseen - fitting(unseen, lacks)


def fitting(tiles: set[Tile], numbers: set[int]) -> set[Tile]:
    return {tile for tile in tiles if not numbers.isdisjoint(tile)}


def ends_after(ends: tuple[int, ...], move: Move) -> set[int]:
    against, opened = move
    return {sum(ends) - against, opened} if ends else {against, opened}


def tile_of(move: Move) -> Tile:
    return max(move), min(move)


if __name__ == "__main__":
    run(choose)
