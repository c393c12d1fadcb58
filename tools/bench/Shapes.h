// Looks for slow shapes among matrices of one size.
#pragma once

#include "Timer.h"

/// Prints each operation's share of a copy's bandwidth at each number of columns. With no `clock`,
/// only checks small matrices. Returns whether every result was right.
bool sweep_shapes(const timer *clock);
