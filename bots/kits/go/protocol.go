// Talks to the arena: each line is a msgpack map in base64.

package main

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"math/rand"
	"os"

	"github.com/vmihailenco/msgpack/v5"
)

// A Tile is {high, low}.
type Tile [2]int

// A Move is {the half laid against the line, the half left open}.
type Move [2]int

// Rules stay the same for the life of the process.
type Rules struct {
	Players     int    `msgpack:"players"`
	Teams       bool   `msgpack:"teams"` // Seats 0 and 2 against 1 and 3.
	HandSize    int    `msgpack:"hand_size"`
	Target      int    `msgpack:"target"`
	Game        string `msgpack:"game"`       // "block" or "draw"
	FirstLead   string `msgpack:"first_lead"` // "drawn" or "double-six"
	NextLead    string `msgpack:"next_lead"`  // "left" or "winner"
	SubtractOwn bool   `msgpack:"subtract_own"`
	Tie         string `msgpack:"tie"`   // "none", "leader" or "blocker"
	Tiles       string `msgpack:"tiles"` // "double-six" or "double-nine"
	Score       string `msgpack:"score"` // "others", "all" or "hands"
	Block       string `msgpack:"block"` // "side" or "seat"
	Capicua     int    `msgpack:"capicua"`
}

// An Event is something that a seat did.
type Event struct {
	Seat int    `msgpack:"seat"`
	Act  string `msgpack:"act"`  // "play", "pass" or "draw"
	Tile *Move  `msgpack:"tile"` // A play's move, a tile that you drew, or nil.
	Ends []int  `msgpack:"ends"` // What a seat that passed or drew couldn't match.
}

// A Turn holds all that your seat knows of the hand.
type Turn struct {
	ID       int     `msgpack:"id"`
	Seat     int     `msgpack:"seat"`
	Hand     []Tile  `msgpack:"hand"`
	Ends     []int   `msgpack:"ends"`     // {high, low}, or empty before the lead.
	Moves    []Move  `msgpack:"moves"`    // Always two or more.
	Events   []Event `msgpack:"events"`   // This hand so far.
	Counts   []int   `msgpack:"counts"`   // Tiles held, by seat.
	Boneyard int     `msgpack:"boneyard"` // Tiles face down.
	Scores   []int   `msgpack:"scores"`   // By side.
	MoveMs   int     `msgpack:"move_ms"`
	BankMs   int     `msgpack:"bank_ms"`
}

type hello struct {
	Rules Rules `msgpack:"rules"`
}

type match struct {
	Seed int64 `msgpack:"seed"`
}

type ready struct {
	Type     string `msgpack:"type"`
	Protocol int    `msgpack:"protocol"`
}

type play struct {
	Type string `msgpack:"type"`
	ID   int    `msgpack:"id"`
	Tile Move   `msgpack:"tile"`
	Note string `msgpack:"note,omitempty"`
}

func main() {
	// Standard output is for the arena, so fmt.Println goes to the log.
	wire := os.Stdout
	os.Stdout = os.Stderr

	var rules Rules
	dice := rand.New(rand.NewSource(0))
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, 1<<24)
	for lines.Scan() {
		packed, err := base64.StdEncoding.DecodeString(lines.Text())
		check(err)
		// Other messages, such as hand_end, need no answer.
		switch typeOf(packed) {
		case "hello":
			rules = decode[hello](packed).Rules
			send(wire, ready{"ready", 1})
		case "match":
			dice.Seed(decode[match](packed).Seed)
		case "turn":
			turn := decode[Turn](packed)
			move, note := choose(turn, &rules, dice)
			send(wire, play{"play", turn.ID, move, note})
		}
	}
	check(lines.Err())
}

// typeOf reads only the type, because in an unknown message any other key may hold anything.
func typeOf(packed []byte) any {
	found, err := msgpack.NewDecoder(bytes.NewReader(packed)).Query("type")
	if err != nil || len(found) == 0 {
		return nil
	}
	return found[0]
}

func decode[Message any](packed []byte) *Message {
	var message Message
	check(msgpack.Unmarshal(packed, &message))
	return &message
}

func send(wire io.Writer, message any) {
	packed, err := msgpack.Marshal(message)
	check(err)
	_, err = fmt.Fprintln(wire, base64.StdEncoding.EncodeToString(packed))
	check(err)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
