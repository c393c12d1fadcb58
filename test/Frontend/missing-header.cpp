// RUN: %axlec -fsyntax-only -Xclang -verify %s
#include <axle/expr.h>

// expected-error@+2 {{a file with a kernel needs all of Axle's kernel language}}
// expected-note@+1 {{hint: add #include <axle/axle.h>}}
AXLE_KERNEL int one() { return 1; }
