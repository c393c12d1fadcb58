// Each kernel for sm_90 or later first waits for the grid before it, and no older one does.
// RUN: %axlec --emit=ptx --arch=sm_90 %s -o %t.ptx
// RUN: FileCheck %s --check-prefixes=SM90,WAITS --implicit-check-not=griddepcontrol < %t.ptx
// RUN: %ptxas -arch=sm_90 %t.ptx -o %t.cubin
// RUN: %axlec --emit=ptx --arch=sm_120 -g %s -o %t.ptx
// RUN: FileCheck %s --check-prefixes=SM120,WAITS --implicit-check-not=griddepcontrol < %t.ptx
// RUN: %ptxas -arch=sm_120 %t.ptx -o %t.cubin
// RUN: %axlec --emit=ptx --arch=sm_89 %s | not grep griddepcontrol
//
// SM90: .version 7.8
// SM90-NEXT: .target sm_90
// SM120: .version 8.7
// SM120-NEXT: .target sm_120
// WAITS: .entry {{.*}}_strided(
// WAITS: {{^}}{
// WAITS-NEXT: griddepcontrol.wait;
// WAITS: .entry {{.*}}_vector(
// WAITS: {{^}}{
// WAITS-NEXT: griddepcontrol.wait;
//
// Beside older targets, sm_90 gets their code with the wait added, and sm_80 has no PTX of its own.
// RUN: %axlec --emit=module --cubin %s | dump-module | FileCheck %s --check-prefix=DEFAULT
// DEFAULT: sm_75: PTX all, cubins all
// DEFAULT-NEXT: sm_80: PTX none, cubins all
// DEFAULT-NEXT: sm_90: PTX all, cubins all

#include <axle/axle.h>

// libdevice's sine calls a function, which must not wait.
AXLE_KERNEL void wave(axle::in<double> x, axle::out<double> y) { y = axle::sin(x); }
