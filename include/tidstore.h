/* tidbench's default table, `adaptive`, for C and C++: link libtidstore_c.a or libtidstore_c.so.
 *
 * A table maps ids, and threads, to pointers that it does not own. Apart from create and destroy, no
 * function locks or calls malloc, so any thread may call them at any time, also in a signal handler
 * or after fork. The library offers the same functions through tidbench_plugin().
 */
#ifndef TIDSTORE_H
#define TIDSTORE_H

#include "tidbench.h"

#ifdef __cplusplus
extern "C" {
#endif

void *tidstore_create(void);
void tidstore_destroy(void *table);

/* The value last set for `id`, or NULL. */
void *tidstore_get(void *table, uint64_t id);

/* Stores `value`; NULL clears the slot, which is kept for the id's next use. Any id is accepted.
 * Returns 0, or non-zero if there is no memory. */
int tidstore_set(void *table, uint64_t id, void *value);

/* Visits, once each, every value that is set throughout the call. */
void tidstore_each(void *table, tidbench_visit visit, void *context);

/* The calling thread's own slot, or NULL if there is no memory. It is NULL-valued at first, shares no
 * cache line with another thread's, and lasts as long as the table. Own slots are apart from ids'. */
void **tidstore_own(void *table);

/* Visits the own slots that are not NULL, those of exited threads too. To visit while threads run,
 * have them store to their slots with release order. */
void tidstore_each_own(void *table, tidbench_visit visit, void *context);

#ifdef __cplusplus
}
#endif

#endif
