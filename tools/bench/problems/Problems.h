// Each operation's inputs and reference.
#pragma once

#include "Problem.h"

/// Which elements of a longer array the first input is.
enum class slicing { whole, offset, reversed };

namespace problems {

// T is as for `make_buffer`.
template <class T> problem saxpy(index_t n, slicing slice);
template <class T> problem sum(index_t n, slicing slice);
template <class T> problem cumsum(index_t n, slicing slice);
problem copy(index_t n);
problem blackscholes(index_t n);
problem dot(index_t n);
problem argmax(index_t n);
problem stats(index_t n);
problem standardize(index_t n);
problem recurrence(index_t n);
problem drawdown(index_t n);
problem filter(index_t n);
problem histogram(index_t n);

// That sort and group.
template <class T> problem sort(index_t n);
problem sort_pairs(index_t n);
problem reduce_by_key(index_t n);
problem unique_counts(index_t n);

} // namespace problems
