// All of Axle's array operations, with files and printing. A later release may add names to it.
#pragma once

#include <axle/axle.h>
#include <axle/io.h>
#include <axle/numeric.h>
#include <axle/shapes.h>
#include <axle/sort.h>
