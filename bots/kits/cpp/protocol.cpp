// Talks to the arena: each line is a msgpack map in base64.
#include "protocol.hpp"

#if !__has_include(<msgpack.hpp>)
#error "This bot needs msgpack-cxx. Debian or Ubuntu: apt install libmsgpack-cxx-dev. macOS: brew install msgpack-cxx"
#endif

#include <unistd.h>

#include <cstdio>
#include <iostream>
#include <msgpack.hpp>
#include <string_view>

namespace {

constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

std::string from_base64(std::string_view text) {
    static constexpr auto values = [] {
        std::array<int, 256> table;
        table.fill(-1);
        for (int i = 0; i < 64; i++) table[digits[i]] = i;
        return table;
    }();
    std::string bytes;
    unsigned bits = 0, held = 0;
    for (unsigned char digit : text) {
        if (values[digit] < 0) break;
        bits = bits << 6 | values[digit];
        held += 6;
        if (held >= 8) bytes += static_cast<char>(bits >> (held -= 8));
    }
    return bytes;
}

std::string to_base64(std::string_view bytes) {
    std::string text;
    unsigned bits = 0, held = 0;
    for (unsigned char byte : bytes) {
        bits = bits << 8 | byte;
        for (held += 8; held >= 6;) text += digits[bits >> (held -= 6) & 63];
    }
    if (held) text += digits[bits << (6 - held) & 63];
    return text.append((4 - text.size() % 4) % 4, '=');
}

// A value in a message. A missing key gives an empty one.
struct Field {
    msgpack::object value;

    Field operator[](std::string_view key) const {
        for (const msgpack::object_kv &entry : value.via.map)
            if (entry.key.type == msgpack::type::STR && entry.key.as<std::string_view>() == key) return {entry.val};
        return {};
    }

    template <typename T> T as() const { return value.is_nil() ? T{} : value.as<T>(); }
};

Rules read_rules(Field map) {
    return {
        .players = map["players"].as<int>(),
        .teams = map["teams"].as<bool>(),
        .hand_size = map["hand_size"].as<int>(),
        .target = map["target"].as<int>(),
        .game = map["game"].as<std::string>(),
        .first_lead = map["first_lead"].as<std::string>(),
        .next_lead = map["next_lead"].as<std::string>(),
        .subtract_own = map["subtract_own"].as<bool>(),
        .tie = map["tie"].as<std::string>(),
        .tiles = map["tiles"].as<std::string>(),
        .score = map["score"].as<std::string>(),
        .block = map["block"].as<std::string>(),
        .capicua = map["capicua"].as<int>(),
    };
}

std::vector<Event> read_events(Field list) {
    std::vector<Event> events;
    for (const msgpack::object &item : list.value.via.array) {
        Field map{item};
        events.push_back({
            .seat = map["seat"].as<int>(),
            .act = map["act"].as<std::string>(),
            .tile = map["tile"].as<std::optional<Move>>(),
            .ends = map["ends"].as<std::vector<int>>(),
        });
    }
    return events;
}

Turn read_turn(Field map) {
    return {
        .seat = map["seat"].as<int>(),
        .hand = map["hand"].as<std::vector<Tile>>(),
        .ends = map["ends"].as<std::vector<int>>(),
        .moves = map["moves"].as<std::vector<Move>>(),
        .events = read_events(map["events"]),
        .counts = map["counts"].as<std::vector<int>>(),
        .boneyard = map["boneyard"].as<int>(),
        .scores = map["scores"].as<std::vector<int>>(),
        .move_ms = map["move_ms"].as<int>(),
        .bank_ms = map["bank_ms"].as<int>(),
    };
}

// Takes keys and values in turn.
template <typename... Items> void send(std::FILE *wire, const Items &...items) {
    msgpack::sbuffer bytes;
    msgpack::packer out(bytes);
    out.pack_map(sizeof...(items) / 2);
    (out.pack(items), ...);
    std::fprintf(wire, "%s\n", to_base64({bytes.data(), bytes.size()}).c_str());
    std::fflush(wire);
}

} // namespace

int main() {
    // Standard output is for the arena, so std::cout and printf go to the log.
    std::FILE *wire = fdopen(dup(STDOUT_FILENO), "w");
    dup2(STDERR_FILENO, STDOUT_FILENO);
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    std::ios::sync_with_stdio(false);

    Rules rules{};
    std::mt19937 dice;
    for (std::string line; std::getline(std::cin, line);) {
        std::string bytes = from_base64(line);
        if (bytes.empty()) continue;
        msgpack::object_handle unpacked = msgpack::unpack(bytes.data(), bytes.size());
        Field message{unpacked.get()};
        // Other messages, such as hand_end, need no answer.
        auto type = message["type"].as<std::string>();
        if (type == "hello") {
            rules = read_rules(message["rules"]);
            send(wire, "type", "ready", "protocol", 1);
        } else if (type == "match") {
            dice.seed(message["seed"].as<std::uint32_t>());
        } else if (type == "turn") {
            auto [move, note] = choose(read_turn(message), rules, dice);
            auto id = message["id"].as<std::uint64_t>();
            if (note.empty()) send(wire, "type", "play", "id", id, "tile", move);
            else send(wire, "type", "play", "id", id, "tile", move, "note", note);
        }
    }
}
