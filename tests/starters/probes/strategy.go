package main

import (
	"fmt"
	"math/rand"
)

func choose(t *Turn, r *Rules, dice *rand.Rand) (Move, string) {
	fmt.Print(*r, " ", t.Seat, t.Hand, t.Ends, t.Moves)
	for _, e := range t.Events {
		fmt.Printf(" %d %s ", e.Seat, e.Act)
		if e.Tile != nil {
			fmt.Print(*e.Tile)
		}
		fmt.Print(e.Ends)
	}
	fmt.Println(t.Counts, t.Boneyard, t.Scores, t.MoveMs, t.BankMs)
	return t.Moves[0], ""
}
