// What the arena tells a bot.
#ifndef PROTOCOL_H
#define PROTOCOL_H

#include <stdbool.h>

enum { MAX_SEATS = 4, MAX_TILES = 55, MAX_EVENTS = 256, NOTE_SIZE = 801 };

// A tile is {high, low}. A move lays `a` against the line and leaves `b` open. Both are -1 where there is none.
typedef struct {
    int a, b;
} Pair;

typedef struct {
    int players, hand_size, target, capicua;
    bool teams; // Seats 0 and 2 against 1 and 3.
    bool subtract_own;
    char game[16];       // "block" or "draw"
    char first_lead[16]; // "drawn" or "double-six"
    char next_lead[16];  // "left" or "winner"
    char tie[16];        // "none", "leader" or "blocker"
    char tiles[16];      // "double-six" or "double-nine"
    char score[16];      // "others", "all" or "hands"
    char block[16];      // "side" or "seat"
} Rules;

typedef enum { PLAY, PASS, DRAW, UNKNOWN_ACT } Act;

typedef struct {
    int seat;
    Act act;
    Pair tile; // A play's move, or a tile that you drew.
    Pair ends; // What a seat that passed or drew couldn't match.
} Event;

typedef struct {
    int seat;
    Pair hand[MAX_TILES];
    int hand_count;
    Pair ends; // {high, low}, or none before the lead.
    Pair moves[MAX_TILES];
    int move_count;           // Always two or more.
    Event events[MAX_EVENTS]; // This hand so far.
    int event_count;
    int counts[MAX_SEATS]; // Tiles held, by seat.
    int boneyard;          // Tiles face down.
    int scores[MAX_SEATS]; // By side.
    int move_ms, bank_ms;
} Turn;

// Returns one of turn->moves. It may write a note for the replay. rand() is seeded for each match.
Pair choose(const Turn *turn, const Rules *rules, char note[NOTE_SIZE]);

#endif
