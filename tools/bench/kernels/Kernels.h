// Axle's contenders.
#pragma once

#include "../Contender.h"

std::vector<contender> vector_kernels();
std::vector<contender> element_kernels();
std::vector<contender> sorting_kernels();
std::vector<contender> fast_math_kernels();
