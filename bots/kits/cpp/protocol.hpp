// What the arena tells a bot.
#pragma once

#include <array>
#include <optional>
#include <random>
#include <string>
#include <vector>

using Tile = std::array<int, 2>; // {high, low}
using Move = std::array<int, 2>; // {the number laid against the line, the number left open}

struct Rules {
    int players;
    bool teams; // Seats 0 and 2 against 1 and 3.
    int hand_size;
    int target;
    std::string game;       // "block" or "draw"
    std::string first_lead; // "drawn" or "double-six"
    std::string next_lead;  // "left" or "winner"
    bool subtract_own;
    std::string tie;   // "none", "leader" or "blocker"
    std::string tiles; // "double-six" or "double-nine"
    std::string score; // "others", "all" or "hands"
    std::string block; // "side" or "seat"
    int capicua;
};

struct Event {
    int seat;
    std::string act;          // "play", "pass" or "draw"
    std::optional<Move> tile; // A play's move, or a tile that you drew.
    std::vector<int> ends;    // What a seat that passed or drew couldn't match.
};

struct Turn {
    int seat;
    std::vector<Tile> hand;
    std::vector<int> ends;     // {high, low}, or empty before the lead.
    std::vector<Move> moves;   // Always two or more.
    std::vector<Event> events; // This hand so far.
    std::vector<int> counts;   // Tiles held, by seat.
    int boneyard;              // Tiles face down.
    std::vector<int> scores;   // By side.
    int move_ms;
    int bank_ms;
};

struct Play {
    Move move;             // One of turn.moves.
    std::string note = {}; // For the replay.
};

// The dice are seeded for each match, so that matches repeat.
Play choose(const Turn &turn, const Rules &rules, std::mt19937 &dice);
