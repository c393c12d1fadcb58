#include "Timer.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <memory>

namespace {

using event = std::unique_ptr<CUevent_st, decltype(&cuEventDestroy_v2)>;

/// The time of one call in each batch. Nothing waits between batches, so only the first holds the
/// delay of starting an idle GPU.
std::vector<double> run_batches(const gpu &device, CUstream stream, int batches, int calls,
                                const std::function<void()> &work) {
  std::vector<event> marks;
  for (int i = 0; i <= batches; ++i) {
    CUevent created = nullptr;
    DRIVER_CALL(device, cuEventCreate, &created, CU_EVENT_DEFAULT);
    marks.emplace_back(created, DRIVER_FUNCTION(device, cuEventDestroy_v2));
  }
  DRIVER_CALL(device, cuEventRecord, marks[0].get(), stream);
  for (int batch = 1; batch <= batches; ++batch) {
    for (int call = 0; call < calls; ++call)
      work();
    DRIVER_CALL(device, cuEventRecord, marks[batch].get(), stream);
  }
  DRIVER_CALL(device, cuEventSynchronize, marks.back().get());

  // Every driver has this symbol, but newer headers declare only its successor.
  const auto elapsed = device.find<CUresult (*)(float *, CUevent, CUevent)>("cuEventElapsedTime");
  std::vector<double> microseconds;
  for (int batch = 0; batch < batches; ++batch) {
    float milliseconds = 0;
    device.check(elapsed(&milliseconds, marks[batch].get(), marks[batch + 1].get()),
                 "cuEventElapsedTime");
    microseconds.push_back(1e3 * milliseconds / calls);
  }
  return microseconds;
}

} // namespace

timing timing::of(std::vector<double> batches) {
  std::ranges::sort(batches);
  return {batches[batches.size() / 2], batches.front(), batches.back()};
}

timing time_on_stream(const gpu &device, CUstream stream, const std::function<void()> &work,
                      double batch_microseconds) {
  constexpr int warm_up = 1;
  const double estimate = run_batches(device, stream, 2, 1, work).back();
  const int kept = estimate > 4 * batch_microseconds ? 3 : 7;
  const auto calls = static_cast<int>(std::ceil(batch_microseconds / std::max(estimate, 5.0)));
  const std::vector<double> batches = run_batches(device, stream, warm_up + kept, calls, work);
  return timing::of({batches.begin() + warm_up, batches.end()});
}

timing time_on_host(const std::function<void()> &work) {
  using clock = std::chrono::steady_clock;
  std::vector<double> batches;
  int calls = 1;
  while (batches.size() < 7) {
    const auto start = clock::now();
    for (int call = 0; call < calls; ++call)
      work();
    const std::chrono::duration<double, std::micro> spent = clock::now() - start;
    if (batches.empty() && spent.count() < 35000)
      calls *= 2;
    else
      batches.push_back(spent.count() / calls);
  }
  return timing::of(std::move(batches));
}
