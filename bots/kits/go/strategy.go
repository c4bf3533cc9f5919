// Your strategy: edit here. protocol.go lists all that a turn tells you.

package main

import (
	"fmt"
	"math"
	"math/rand"
)

// worth favours heavy tiles, because the pips left in a losing hand are the winner's points.
func worth(move Move, turn *Turn) float64 {
	against, leftOpen := move[0], move[1]
	return float64(against + leftOpen)
}

// choose returns one of turn.Moves, and a note for the replay, which may be empty.
// The dice are seeded for each match, so that matches repeat.
func choose(turn *Turn, rules *Rules, dice *rand.Rand) (best Move, note string) {
	most := math.Inf(-1)
	for _, move := range turn.Moves {
		// The dice break ties.
		if value := worth(move, turn) + dice.Float64(); value > most {
			best, most = move, value
		}
	}
	return best, fmt.Sprintf("sheds %d pips", best[0]+best[1])
}
