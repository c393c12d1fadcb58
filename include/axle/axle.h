// Axle: array expressions in ordinary C++ functions, fused and run on the GPU.
#pragma once

#include <axle/array.h>
#include <axle/describe.h>
#include <axle/device.h>
#include <axle/elementwise.h>
#include <axle/error.h>
#include <axle/event.h>
#include <axle/expr.h>
#include <axle/graph.h>
#include <axle/half.h>
#include <axle/indexed.h>
#include <axle/launch.h>
#include <axle/math.h>
#include <axle/module.h>
#include <axle/options.h>
#include <axle/parameters.h>
#include <axle/random.h>
#include <axle/reductions.h>
#include <axle/scans.h>
#include <axle/sources.h>
#include <axle/stream.h>
#include <axle/view.h>
#include <axle/views.h>
