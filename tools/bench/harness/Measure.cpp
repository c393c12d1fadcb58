#include "Measure.h"

#include "PoolUse.h"

#include <axle/stream.h>

/// Peers add up in longer chains than Axle does, which is no reason to leave them out.
constexpr double slack_for_peers = 10;

measurement measure(const entrant &who, problem &task, const gpu *device, bool timed) {
  task.reset_outputs();
  // A new stream has kept no scratch memory, so all that the call needs is counted.
  const axle::stream queue;
  operands call = task.memory();
  call.queue = &queue;
  call.stream = queue.native();

  measurement result;
  result.bytes_moved = task.bytes_moved();
  result.input_bytes = task.input_bytes();

  call.checked = true;
  const auto run_once = [&] {
    who.run(call);
    queue.synchronize();
  };
  if (device && who.is_axle())
    result.extra_bytes = peak_pool_use(*device, call.outputs.front(), run_once);
  else
    run_once();
  task.verify(who.is_axle() ? 1 : slack_for_peers);

  call.checked = false;
  const auto work = [&] { who.run(call); };
  if (timed)
    result.time = device ? time_on_stream(*device, call.stream, work) : time_on_host(work);
  return result;
}
