/* The interface between aireversi-tour and a player in a dynamic library, version 1.
 *
 * A library speaks the same lines as a player program. The host hands it each line by a call,
 * and it answers by calling back. Lines are UTF-8, end with a NUL, and hold no line break.
 */
#ifndef AIREVERSI_PLAYER_H
#define AIREVERSI_PLAYER_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define AIREVERSI_ABI_VERSION 1

/* Sends one line to the host, which copies it. Call it only during `receive`, on the thread that
 * called `receive`, with the `host` that it was given. */
typedef void (*aireversi_emit)(void *host, const char *line);

/* One player's calls never overlap, but may come from different threads. With `isolate = false`
 * several players of one library run at once, so keep all state in the player. No function may
 * be NULL, and no exception may leave one. */
typedef struct aireversi_player {
    /* AIREVERSI_ABI_VERSION. */
    uint32_t abi_version;

    /* Makes a player, or returns NULL if it cannot. */
    void *(*create)(void);

    /* Takes one line, which the host owns and which lasts until the call returns. Emit every
     * answer to it before returning. */
    void (*receive)(void *player, const char *line, aireversi_emit emit, void *host);

    /* Frees a player. It is not called for one that crashed or ran out of time. */
    void (*destroy)(void *player);
} aireversi_player;

/* The one symbol that a library exports. The table must last as long as the library. */
#ifdef __GNUC__
__attribute__((visibility("default")))
#endif
const aireversi_player *aireversi_player_v1(void);

#ifdef __cplusplus
}
#endif

#endif
