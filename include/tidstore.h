/* tidbench's default table, `adaptive`, for C. From C++, tidstore.hpp is simpler and faster.
 *
 * A table maps ids, and threads, to pointers that it does not own. Apart from creating and destroying a
 * table, and where an exit hook is involved, no function locks or calls malloc. So any thread may call
 * them at any time, also in a signal handler or after fork. The library offers the same table through
 * tidbench_plugin().
 */
#ifndef TIDSTORE_H
#define TIDSTORE_H

#include "tidbench.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What tidstore_set and tidstore_compare_and_set return. */
enum { TIDSTORE_STORED = 0, TIDSTORE_NO_MEMORY = 1, TIDSTORE_DIFFERED = 2 };

/* A table whose own slots keep the values of exited threads, and so grow with every thread that sets one. */
void *tidstore_create(void);

/* A table whose own slots are bounded by the threads alive. When a thread exits with a value in its own
 * slot, the slot is cleared and `hook` is called with that value, on that thread. The main thread's
 * value is left for tidstore_each_own.
 *
 * Calls of the hook overlap neither each other nor tidstore_each_own. So on such a table
 * tidstore_each_own takes a lock, and each thread's first tidstore_own may call malloc.
 * tidstore_each_own and tidstore_destroy wait for a running hook, so call them without holding a lock
 * that the hook takes. A value that a thread stores in the last steps of its exit may miss the hook, and
 * is then left for tidstore_each_own. */
void *tidstore_create_with_exit_hook(tidbench_visit hook, void *context);

/* Threads that used the table may still be running, or exiting. The hook is not called after this. */
void tidstore_destroy(void *table);

/* The value last set for `id`, or NULL. */
void *tidstore_get(void *table, uint64_t id);

/* Stores `value`; NULL clears the slot, which is kept for the id's next use. Any id is accepted.
 * Returns TIDSTORE_STORED or TIDSTORE_NO_MEMORY. */
int tidstore_set(void *table, uint64_t id, void *value);

/* The same, but atomically and only if the slot holds `*expected`. Otherwise it writes what the slot
 * holds to `*expected`, and returns TIDSTORE_DIFFERED. */
int tidstore_compare_and_set(void *table, uint64_t id, void **expected, void *value);

/* A small id that no other running thread has, and that goes to a new thread once the caller has exited.
 * A table that is indexed by these is bounded by the threads alive. UINT64_MAX if there is no memory. */
uint64_t tidstore_recycled_id(void);

/* Visits, once each, every value that is set throughout the call. */
void tidstore_each(void *table, tidbench_visit visit, void *context);

/* The calling thread's own slot, or NULL if there is no memory. It is NULL-valued at first, shares no
 * cache line with another running thread's, and lasts as long as the table. If it is NULL-valued when
 * its thread exits, a new thread gets it. Own slots are separate from the slots of ids. */
void **tidstore_own(void *table);

/* Visits the own slots that are not NULL, those of exited threads too. To visit while threads run,
 * have them store to their slots with release order. */
void tidstore_each_own(void *table, tidbench_visit visit, void *context);

/* Calls `work` while the exit hook runs on no other thread. So `work` may read what the hook writes, and
 * that plus a tidstore_each_own inside it counts every thread once. */
void tidstore_without_exits(void *table, void (*work)(void *context), void *context);

#ifdef __cplusplus
}
#endif

#endif
