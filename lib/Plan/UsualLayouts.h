// Guesses how a stage's operands lie in memory, by trying the sizes on large row-major arrays.
#pragma once

#include "Plan.h"

namespace axlec {

void guessLayouts(const SizeTable &Sizes, Plan &Guessed);

} // namespace axlec
