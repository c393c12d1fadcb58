// Guesses how a stage's operands lie in memory, by trying the sizes on large row-major arrays.
#pragma once

#include "Plan.h"
#include "Trial.h"

namespace axlec {

void guessLayouts(Stage &S, const Trials &Tried);

} // namespace axlec
