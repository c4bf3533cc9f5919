/* A bot that answers at once with the first of its moves, so that a benchmark measures the arena. */
#define _GNU_SOURCE
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char ALPHABET[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
static unsigned char sextet[256];

static size_t decode(const unsigned char *text, size_t length, unsigned char *bytes) {
    size_t size = 0;
    for (size_t at = 0; at + 4 <= length; at += 4) {
        unsigned group = sextet[text[at]] << 18 | sextet[text[at + 1]] << 12 | sextet[text[at + 2]] << 6 |
                         sextet[text[at + 3]];
        bytes[size++] = group >> 16;
        bytes[size++] = group >> 8;
        bytes[size++] = group;
    }
    return size;
}

/* The bytes must be followed by two zeros. */
static void send(const unsigned char *bytes, size_t size) {
    char text[128];
    size_t length = 0;
    for (size_t at = 0; at < size; at += 3) {
        unsigned group = bytes[at] << 16 | bytes[at + 1] << 8 | bytes[at + 2];
        for (size_t part = 0; part < 4; part++)
            text[length++] = at + part > size ? '=' : ALPHABET[group >> (18 - 6 * part) & 63];
    }
    text[length++] = '\n';
    if (write(1, text, length) < 0) _exit(1);
}

static const unsigned char *after(const unsigned char *message, size_t size, const char *packed) {
    const unsigned char *found = memmem(message, size, packed, strlen(packed));
    return found ? found + strlen(packed) : NULL;
}

static void play(const unsigned char *turn, size_t size) {
    const unsigned char *id = after(turn, size, "\xa2id"), *moves = after(turn, size, "\xa5moves");
    size_t id_size = *id < 0x80 ? 1 : 1 + (1 << (*id - 0xcc));
    unsigned char answer[64] = {0}, *end = answer;
    end = mempcpy(end, "\x83\xa4type\xa4play\xa2id", 14);
    end = mempcpy(end, id, id_size);
    end = mempcpy(end, "\xa4tile", 5);
    end = mempcpy(end, moves + 1, 3); /* There are never more than 15 moves, so the header is one byte. */
    send(answer, end - answer);
}

int main(void) {
    static unsigned char message[1 << 16];
    char *line = NULL;
    size_t room = 0;
    for (int value = 0; value < 64; value++) sextet[(unsigned char)ALPHABET[value]] = value;
    for (ssize_t length; (length = getline(&line, &room, stdin)) > 0;) {
        size_t size = decode((unsigned char *)line, length, message);
        const unsigned char *type = after(message, size, "\xa4type");
        if (!memcmp(type, "\xa4turn", 5)) play(message, size);
        if (!memcmp(type, "\xa5hello", 6)) send((const unsigned char *)"\x82\xa4type\xa5ready\xa8protocol\x01\0", 22);
    }
    return 0;
}
