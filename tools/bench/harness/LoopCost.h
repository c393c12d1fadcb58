// The time for one round of a kernel's own loop.
#pragma once

#include "Timer.h"

/// Times launches of 2000 Jacobi steps on a square grid, which stop at that count or, if
/// `is_tested`, when the largest change is small. Throws if they gave another result than a launch
/// for each step.
timing time_rounds(const gpu &device, int side, bool is_tested);
