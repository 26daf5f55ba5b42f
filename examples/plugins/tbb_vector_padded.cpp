// oneTBB's concurrent_vector with a cache line for each slot, for threads that write their own.
#define NAME "tbb-vector-padded"
#define WORDS_PER_SLOT 8
#include "tbb_vector.cpp"
