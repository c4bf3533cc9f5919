// Talks to the arena: each line is a msgpack map in base64.
#define _POSIX_C_SOURCE 200809L
#include "protocol.h"

#include <msgpack.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

// Decodes in place, and returns the number of bytes.
static size_t from_base64(char *text) {
    static signed char values[256]; // One more than each digit's value, so that 0 means not a digit.
    if (!values['A'])
        for (int i = 0; i < 64; i++) values[(int)DIGITS[i]] = i + 1;
    size_t size = 0;
    unsigned bits = 0, held = 0;
    for (const unsigned char *next = (unsigned char *)text; values[*next]; next++) {
        bits = bits << 6 | (values[*next] - 1);
        held += 6;
        if (held >= 8) text[size++] = (char)(bits >> (held -= 8));
    }
    return size;
}

static void write_line(FILE *wire, const char *bytes, size_t size) {
    for (size_t at = 0; at < size; at += 3) {
        unsigned bits = 0;
        for (size_t i = 0; i < 3; i++) bits = bits << 8 | (at + i < size ? (unsigned char)bytes[at + i] : 0);
        for (size_t i = 0; i < 4; i++) putc(at + i <= size ? DIGITS[bits >> (18 - 6 * i) & 63] : '=', wire);
    }
    putc('\n', wire);
    fflush(wire);
}

static bool is(msgpack_object value, const char *text) {
    return value.type == MSGPACK_OBJECT_STR && value.via.str.size == strlen(text) &&
           memcmp(value.via.str.ptr, text, value.via.str.size) == 0;
}

// Nil if the key is missing.
static msgpack_object get(msgpack_object map, const char *key) {
    for (uint32_t i = 0; map.type == MSGPACK_OBJECT_MAP && i < map.via.map.size; i++)
        if (is(map.via.map.ptr[i].key, key)) return map.via.map.ptr[i].val;
    return (msgpack_object){.type = MSGPACK_OBJECT_NIL};
}

static int length(msgpack_object array, uint32_t most) {
    if (array.type != MSGPACK_OBJECT_ARRAY) return 0;
    return array.via.array.size < most ? array.via.array.size : most;
}

static Pair read_pair(msgpack_object array) {
    if (length(array, 2) < 2) return (Pair){-1, -1};
    return (Pair){array.via.array.ptr[0].via.u64, array.via.array.ptr[1].via.u64};
}

static int read_pairs(msgpack_object array, Pair pairs[MAX_TILES]) {
    int count = length(array, MAX_TILES);
    for (int i = 0; i < count; i++) pairs[i] = read_pair(array.via.array.ptr[i]);
    return count;
}

static void read_numbers(msgpack_object array, int numbers[MAX_SEATS]) {
    int count = length(array, MAX_SEATS);
    for (int i = 0; i < MAX_SEATS; i++) numbers[i] = i < count ? array.via.array.ptr[i].via.u64 : 0;
}

static void read_word(msgpack_object text, char word[16]) {
    snprintf(word, 16, "%.*s", (int)text.via.str.size, text.via.str.ptr);
}

static void read_rules(msgpack_object map, Rules *rules) {
    rules->players = get(map, "players").via.u64;
    rules->hand_size = get(map, "hand_size").via.u64;
    rules->target = get(map, "target").via.u64;
    rules->teams = get(map, "teams").via.boolean;
    rules->subtract_own = get(map, "subtract_own").via.boolean;
    read_word(get(map, "game"), rules->game);
    read_word(get(map, "first_lead"), rules->first_lead);
    read_word(get(map, "next_lead"), rules->next_lead);
    read_word(get(map, "tie"), rules->tie);
    read_word(get(map, "tiles"), rules->tiles);
    read_word(get(map, "score"), rules->score);
    read_word(get(map, "block"), rules->block);
    rules->capicua = get(map, "capicua").via.u64;
}

static Event read_event(msgpack_object map) {
    msgpack_object act = get(map, "act");
    return (Event){
        .seat = get(map, "seat").via.u64,
        .act = is(act, "play") ? PLAY : is(act, "pass") ? PASS : is(act, "draw") ? DRAW : UNKNOWN_ACT,
        .tile = read_pair(get(map, "tile")),
        .ends = read_pair(get(map, "ends")),
    };
}

static void read_turn(msgpack_object map, Turn *turn) {
    turn->seat = get(map, "seat").via.u64;
    turn->hand_count = read_pairs(get(map, "hand"), turn->hand);
    turn->ends = read_pair(get(map, "ends"));
    turn->move_count = read_pairs(get(map, "moves"), turn->moves);
    msgpack_object events = get(map, "events");
    turn->event_count = length(events, MAX_EVENTS);
    for (int i = 0; i < turn->event_count; i++) turn->events[i] = read_event(events.via.array.ptr[i]);
    read_numbers(get(map, "counts"), turn->counts);
    turn->boneyard = get(map, "boneyard").via.u64;
    read_numbers(get(map, "scores"), turn->scores);
    turn->move_ms = get(map, "move_ms").via.u64;
    turn->bank_ms = get(map, "bank_ms").via.u64;
}

static void pack_text(msgpack_packer *out, const char *text) {
    msgpack_pack_str(out, strlen(text));
    msgpack_pack_str_body(out, text, strlen(text));
}

static void pack_ready(msgpack_packer *out) {
    msgpack_pack_map(out, 2);
    pack_text(out, "type");
    pack_text(out, "ready");
    pack_text(out, "protocol");
    msgpack_pack_int(out, 1);
}

static void pack_play(msgpack_packer *out, uint64_t id, Pair move, const char *note) {
    msgpack_pack_map(out, *note ? 4 : 3);
    pack_text(out, "type");
    pack_text(out, "play");
    pack_text(out, "id");
    msgpack_pack_uint64(out, id);
    pack_text(out, "tile");
    msgpack_pack_array(out, 2);
    msgpack_pack_int(out, move.a);
    msgpack_pack_int(out, move.b);
    if (*note) {
        pack_text(out, "note");
        pack_text(out, note);
    }
}

// Other messages, such as hand_end, need no answer.
static void receive(msgpack_object message, msgpack_packer *out) {
    static Rules rules;
    msgpack_object type = get(message, "type");
    if (is(type, "hello")) {
        read_rules(get(message, "rules"), &rules);
        pack_ready(out);
    } else if (is(type, "match")) {
        srand(get(message, "seed").via.u64);
    } else if (is(type, "turn")) {
        Turn turn;
        char note[NOTE_SIZE] = "";
        read_turn(message, &turn);
        Pair move = choose(&turn, &rules, note);
        pack_play(out, get(message, "id").via.u64, move, note);
    }
}

int main(void) {
    // Standard output is for the arena, so printf goes to the log.
    FILE *wire = fdopen(dup(STDOUT_FILENO), "w");
    dup2(STDERR_FILENO, STDOUT_FILENO);
    setvbuf(stdout, NULL, _IOLBF, 0);

    msgpack_unpacked message;
    msgpack_sbuffer answer;
    msgpack_packer out;
    msgpack_unpacked_init(&message);
    msgpack_sbuffer_init(&answer);
    msgpack_packer_init(&out, &answer, msgpack_sbuffer_write);
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) > 0) {
        if (msgpack_unpack_next(&message, line, from_base64(line), NULL) != MSGPACK_UNPACK_SUCCESS) continue;
        receive(message.data, &out);
        if (answer.size) write_line(wire, answer.data, answer.size);
        msgpack_sbuffer_clear(&answer);
    }
    free(line);
    msgpack_sbuffer_destroy(&answer);
    msgpack_unpacked_destroy(&message);
    return fclose(wire) != 0;
}
