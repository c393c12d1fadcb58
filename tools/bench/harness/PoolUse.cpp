#include "PoolUse.h"

#include <algorithm>

/// The pool that holds `member`, with its high-water mark reset, or null.
static CUmemoryPool watch_pool(const gpu &device, const void *member) try {
  CUmemoryPool pool = nullptr;
  DRIVER_CALL(device, cuPointerGetAttribute, static_cast<void *>(&pool),
              CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, reinterpret_cast<CUdeviceptr>(member));
  cuuint64_t zero = 0;
  if (pool)
    DRIVER_CALL(device, cuMemPoolSetAttribute, pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH, &zero);
  return pool;
} catch (const std::runtime_error &) {
  return nullptr;
}

std::optional<std::uint64_t> peak_pool_use(const gpu &device, const void *member,
                                           const std::function<void()> &work) {
  // Memory that was freed earlier must have left the count.
  DRIVER_CALL(device, cuCtxSynchronize, );
  CUmemoryPool pool = watch_pool(device, member);
  if (!pool) {
    work();
    return std::nullopt;
  }
  cuuint64_t before = 0, peak = 0;
  DRIVER_CALL(device, cuMemPoolGetAttribute, pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &before);
  work();
  DRIVER_CALL(device, cuMemPoolGetAttribute, pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH, &peak);
  // The pool holds `member`, so a count of 0 is no count.
  if (before == 0)
    return std::nullopt;
  return std::max(peak, before) - before;
}
