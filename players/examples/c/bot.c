/* A player for aireversi-tour as a C library: it plays the legal move on the best square. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "aireversi_player.h"

typedef struct {
    char best[3];
} bot;

/* The top left quarter of the board; the others mirror it. */
static const int VALUES[4][4] = {{9, 1, 7, 6}, {1, 0, 3, 3}, {7, 3, 5, 4}, {6, 3, 4, 4}};

static int value(const char *square) {
    int column = square[0] - 'a', row = square[1] - '1';
    return VALUES[row < 4 ? row : 7 - row][column < 4 ? column : 7 - column];
}

/* Whether the line begins with these whole words. */
static int begins(const char *line, const char *words) {
    size_t length = strlen(words);
    return strncmp(line, words, length) == 0 && (line[length] == ' ' || line[length] == '\0');
}

static void *create(void) { return calloc(1, sizeof(bot)); }

static void receive(void *player, const char *line, aireversi_emit emit, void *host) {
    bot *self = player;
    if (begins(line, "hello")) {
        emit(host, "hello square bot");
    } else if (begins(line, "newgame")) {
        emit(host, begins(line, "newgame reversi") ? "ready" : "error it plays only reversi");
    } else if (begins(line, "legal")) {
        int best_value = -1;
        for (const char *gap = strchr(line, ' '); gap; gap = strchr(gap + 1, ' ')) {
            if (value(gap + 1) > best_value) {
                best_value = value(gap + 1);
                memcpy(self->best, gap + 1, 2);
            }
        }
    } else if (begins(line, "go")) {
        char answer[8];
        snprintf(answer, sizeof answer, "move %s", self->best);
        emit(host, answer);
    }
}

const aireversi_player *aireversi_player_v1(void) {
    static const aireversi_player table = {AIREVERSI_ABI_VERSION, create, receive, free};
    return &table;
}
