/* A player that answers instantly, so that a benchmark measures only the runner's overhead.
 *
 * Without arguments, the program plays random legal moves. `instant ping N` instead times N bare
 * pipe round trips to a forked copy of itself. Compiling with -shared -DLIBRARY builds the same
 * player as a dynamic library.
 */
#define _POSIX_C_SOURCE 200809L
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "aireversi_player.h"

typedef struct {
    uint64_t state;
    char move[8];
} Player;

/* Returns the reply to a line, or NULL if the line needs no reply. */
static const char *answer(Player *player, const char *line) {
    if (strncmp(line, "legal ", 6) == 0) {
        player->state = player->state * 6364136223846793005u + 1442695040888963407u;
        memcpy(player->move, "move ", 5);
        memcpy(player->move + 5, line + 6 + 3 * ((player->state >> 33) % ((strlen(line) - 4) / 3)), 2);
    } else if (strncmp(line, "newgame ", 8) == 0) {
        player->state = strtoull(strrchr(line, ' '), NULL, 10);
        return "ready";
    }
    return strncmp(line, "go", 2) == 0 ? player->move : strncmp(line, "hello", 5) == 0 ? "hello" : NULL;
}

#ifdef LIBRARY

static void *create(void) { return calloc(1, sizeof(Player)); }

static void receive(void *player, const char *line, aireversi_emit emit, void *host) {
    const char *reply = answer(player, line);
    if (reply) emit(host, reply);
}

const aireversi_player *aireversi_player_v1(void) {
    static const aireversi_player table = {AIREVERSI_ABI_VERSION, create, receive, free};
    return &table;
}

#else

static int play(void) {
    Player player = {0, ""};
    char line[512];
    while (fgets(line, sizeof line, stdin) && strncmp(line, "quit", 4) != 0) {
        const char *reply = answer(&player, line);
        if (reply && (puts(reply) < 0 || fflush(stdout) != 0)) return 1;
    }
    return 0;
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Prints the mean time in seconds to send one byte to a child process and get it back. */
static int ping(long trips) {
    int there[2], back[2];
    char byte = 0;
    if (pipe(there) != 0 || pipe(back) != 0) return 1;
    if (fork() == 0) {
        close(there[1]);
        while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1) continue;
        return 0;
    }
    double started = seconds();
    for (long trip = 0; trip < trips; trip++) {
        if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1) return 1;
    }
    printf("%.9f\n", (seconds() - started) / (double)trips);
    return 0;
}

int main(int count, char **words) { return count == 3 ? ping(atol(words[2])) : play(); }

#endif
