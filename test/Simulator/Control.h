// What a test can ask of the simulated device beyond the driver's interface. Look these up with
// dlsym in the library that AXLE_DRIVER names. A call's name may leave out its `_v2`, and
// `cuLaunchKernelEx` counts as `cuLaunchKernel`.

#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Lets the next \p Skip calls of \p Name through, then makes \p Count of them return \p Code and
/// do nothing. A negative count never runs out. Replaces the name's earlier rule, so 0 lifts it.
void axleSimFail(const char *Name, int Code, int Skip, int Count);

/// How often \p Name has been called, failed calls included.
uint64_t axleSimCallCount(const char *Name);

/// Device memory that has not been passed to a free, whether or not that free has run yet.
uint64_t axleSimLiveAllocations(void);
uint64_t axleSimLiveBytes(void);

uint64_t axleSimLivePinnedAllocations(void);
uint64_t axleSimLiveStreams(void);
uint64_t axleSimLiveEvents(void);
uint64_t axleSimLiveModules(void);
uint64_t axleSimLiveGraphs(void);
uint64_t axleSimLiveLinks(void);
/// Textures, their arrays, and registered buffers of OpenGL.
uint64_t axleSimLiveGraphics(void);

/// Gives this thread an OpenGL context on that device, which need not exist, or with -1 none.
void axleSimUseGlContext(int Device);
/// Returns its name.
unsigned axleSimMakeGlBuffer(const void *Bytes, uint64_t Size);
/// Copies all its bytes as OpenGL sees them. Returns 0 if it is mapped.
int axleSimReadGlBuffer(unsigned Name, void *To);

/// Modules that were loaded with CU_JIT_GENERATE_LINE_INFO.
uint64_t axleSimLoadsWithLineInfo(void);

/// Launches that were allowed to start before the grid before them had ended.
uint64_t axleSimEarlyStarts(void);

/// The entries that were launched since the last call, each once, sorted, and parted by spaces. The
/// text lasts until the next call.
const char *axleSimTakeEntries(void);

/// Replaces AXLE_SIM_BLOCK_NS for later launches.
void axleSimSetBlockTime(uint64_t Nanoseconds);

/// The simulated nanoseconds of the longest launch since the last call.
uint64_t axleSimTakeLongestLaunch(void);

#ifdef __cplusplus
}
#endif
