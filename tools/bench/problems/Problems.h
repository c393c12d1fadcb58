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

} // namespace problems
