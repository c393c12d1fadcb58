// Each operation's inputs and reference.
#pragma once

#include "Problem.h"

/// Which elements of a longer array the first input is.
enum class slicing { whole, offset, reversed };

namespace problems {

// On vectors. T is as for `make_buffer`.
template <class T> problem saxpy(shape vector, slicing slice);
template <class T> problem sum(shape vector, slicing slice);
template <class T> problem cumsum(shape vector, slicing slice);
problem copy(shape vector);
problem blackscholes(shape vector);
problem dot(shape vector);
problem argmax(shape vector);
problem stats(shape vector);
problem standardize(shape vector);
problem recurrence(shape vector);
problem drawdown(shape vector);
problem filter(shape vector);
problem histogram(shape vector);

// On matrices.
problem stencil(shape matrix);
problem transpose(shape square);
problem sum_along(shape matrix, int axis);
problem cumsum_along(shape matrix, int axis);
problem softmax(shape matrix);
problem layernorm(shape matrix);
problem allpairs(shape points);

// That sort, select by rank, search and group.
template <class T> problem sort(shape vector);
problem sort_pairs(shape vector);
problem sort_rows(shape matrix);
problem argsort(shape vector);
problem top(shape matrix);
problem median(shape matrix);
problem reduce_by_key(shape vector);
problem unique_counts(shape vector);
problem searchsorted(shape vector);

} // namespace problems
