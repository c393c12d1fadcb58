// All of Axle's array operations. A later release may add names to it.
#pragma once

#include <axle/axle.h>
#include <axle/numeric.h>
#include <axle/shapes.h>
#include <axle/sort.h>
