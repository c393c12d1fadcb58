// The workloads that are one call in Thrust. None allocates, and only those that return a value
// wait for the GPU.

#include "Functors.cuh"
#include "Peers.cuh"

#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/inner_product.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/transform.h>

#include <cstdint>

namespace {

/// Lends the same block to every call. Each of these algorithms takes only one.
class reusing_allocator {
public:
  using value_type = char;

  char *allocate(std::ptrdiff_t bytes) {
    if (lent_)
      throw std::logic_error("Thrust asked for a second temporary");
    char *block = storage_.reserve<char>(bytes);
    lent_ = true;
    return block;
  }
  void deallocate(char *, std::size_t) { lent_ = false; }

private:
  workspace storage_;
  bool lent_ = false;
};

auto policy(const operands &o) {
  static reusing_allocator temporaries;
  return thrust::cuda::par_nosync(temporaries).on(o.stream);
}

const float *end_of(const operands &o) { return o.in(0) + o.length; }

void saxpy(const operands &o) {
  thrust::transform(policy(o), o.in(0), end_of(o), o.out(0), o.out(0),
                    cuda::proclaim_copyable_arguments(scale_and_add{}));
}

void sum(const operands &o) {
  const float total = thrust::reduce(policy(o), o.in(0), end_of(o));
  publish(o, 0, &total);
}

void dot(const operands &o) {
  const float total = thrust::inner_product(policy(o), o.in(0), end_of(o), o.in(1), 0.0f);
  publish(o, 0, &total);
}

void cumsum(const operands &o) { thrust::inclusive_scan(policy(o), o.in(0), end_of(o), o.out(0)); }

void filter(const operands &o) {
  const std::int64_t kept =
      thrust::copy_if(policy(o), o.in(0), end_of(o), o.out(0), is_positive{}) - o.out(0);
  publish(o, 1, &kept);
}

} // namespace

std::vector<contender> thrust_peers() {
  return {{"saxpy", "Thrust", saxpy},
          {"sum", "Thrust", sum},
          {"dot", "Thrust", dot},
          {"cumsum", "Thrust", cumsum},
          {"filter", "Thrust", filter}};
}
