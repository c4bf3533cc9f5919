/* A UCI chess engine that replays one game at once: Byrne against Fischer, 1956, which ends in mate at ply 82. */
#include <stdio.h>
#include <string.h>

static const char GAME[] =
    "g1f3 g8f6 c2c4 g7g6 b1c3 f8g7 d2d4 e8g8 c1f4 d7d5 d1b3 d5c4 b3c4 c7c6 e2e4 b8d7 a1d1 d7b6 c4c5 c8g4 "
    "f4g5 b6a4 c5a3 a4c3 b2c3 f6e4 g5e7 d8b6 f1c4 e4c3 e7c5 f8e8 e1f1 g4e6 c5b6 e6c4 f1g1 c3e2 g1f1 e2d4 "
    "f1g1 d4e2 g1f1 e2c3 f1g1 a7b6 a3b4 a8a4 b4b6 c3d1 h2h3 a4a2 g1h2 d1f2 h1e1 e8e1 b6d8 g7f8 f3e1 c4d5 "
    "e1f3 f2e4 d8b8 b7b5 h3h4 h7h5 f3e5 g8g7 h2g1 f8c5 g1f1 e4g3 f1e1 c5b4 e1d1 d5b3 d1c1 g3e2 c1b1 e2c3 "
    "b1c1 a2c2";

int main(void) {
    char line[4096];
    const char *move = GAME;
    while (fgets(line, sizeof line, stdin) && strncmp(line, "quit", 4)) {
        if (!strcmp(line, "uci\n")) {
            puts("id name replayer\nuciok");
        } else if (!strcmp(line, "isready\n")) {
            puts("readyok");
        } else if (!strncmp(line, "position", 8)) {
            const char *played = strstr(line, "moves ");
            move = GAME + (played ? strlen(played + 6) / 5 * 5 : 0);
        } else if (!strncmp(line, "go", 2)) {
            printf("info depth 1 score cp 0 pv %.4s\nbestmove %.4s\n", move, move);
        }
        fflush(stdout);
    }
    return 0;
}
