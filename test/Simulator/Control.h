// What a test can ask of the simulated device beyond the driver's interface. Look these up with
// dlsym in the library that AXLE_DRIVER names. A call's name may leave out its `_v2`.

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

#ifdef __cplusplus
}
#endif
