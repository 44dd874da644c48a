/* The interface between aireversi-tour and a player in a dynamic library, version 1.
 *
 * A library uses the same line protocol as a player program. The host passes each line to
 * `receive`, and the library replies through a callback. Lines are UTF-8, end with a NUL, and
 * contain no line break.
 */
#ifndef AIREVERSI_PLAYER_H
#define AIREVERSI_PLAYER_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define AIREVERSI_ABI_VERSION 1

/* Sends one line to the host, which copies it. Call it only during `receive`, on the thread that
 * called `receive`, with the `host` pointer that was passed to `receive`. */
typedef void (*aireversi_emit)(void *host, const char *line);

/* Calls for one player never overlap, but they may come from different threads. With
 * `isolate = false`, several players from one library run at once, so keep all state in the
 * player object. No function pointer may be NULL, and no exception may escape from a function. */
typedef struct aireversi_player {
    /* Set this to AIREVERSI_ABI_VERSION. */
    uint32_t abi_version;

    /* Creates a player, or returns NULL on failure. */
    void *(*create)(void);

    /* Handles one line. The host owns the line, which is valid until the call returns. Emit all
     * replies to the line before returning. */
    void (*receive)(void *player, const char *line, aireversi_emit emit, void *host);

    /* Frees a player. It is not called for a player that crashed or ran out of time. */
    void (*destroy)(void *player);
} aireversi_player;

/* The only symbol that a library exports. The table must stay valid for as long as the
 * library is loaded. */
#ifdef __GNUC__
__attribute__((visibility("default")))
#endif
const aireversi_player *aireversi_player_v1(void);

#ifdef __cplusplus
}
#endif

#endif
