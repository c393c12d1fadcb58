#include "Rows.h"

#include "problems/Problems.h"

#include <axle/half.h>

namespace {

using maker = std::function<problem(index_t)>;
using sliced_maker = problem (*)(index_t, slicing);

maker sliced(sliced_maker make, slicing slice = slicing::whole) {
  return [=](index_t length) { return make(length, slice); };
}

class row_list {
public:
  explicit row_list(scale size) : size_(size) {
    if (size == scale::cpu) {
      add_for_cpu();
      return;
    }
    add({"copy", "baseline", "copy", {}}, problems::copy, vector());
    add_workloads();
    add_sorting();
    add_slices();
    add_elements();
    rows.insert(rows.end(), {{"launch", "costs", "launch", {}, 1},
                             {"transfer-up", "costs", "upload", {}, 0.35},
                             {"transfer-down", "costs", "download", {}, 0.5},
                             {"loop-counted-256", "costs", "counted", {}, 2.0, 0, 256},
                             {"loop-counted-1024", "costs", "counted", {}, 3.3, 0, 1024},
                             {"loop-tested-256", "costs", "tested", {}, 7, 0, 256},
                             {"loop-tested-1024", "costs", "tested", {}, 9, 0, 1024}});
  }

  std::vector<row> rows;

private:
  // The small sizes are no multiples of a tile or a vector.
  index_t sized(index_t full, index_t on_cpu, index_t small) const {
    return size_ == scale::full ? full : size_ == scale::cpu ? on_cpu : small;
  }
  index_t vector() const { return sized(1 << 28, 1 << 24, 30011); }
  index_t short_vector() const { return sized(1 << 16, 1 << 13, 211); }

  void add_for_cpu() {
    add_workloads();
    std::erase_if(rows, [](const row &each) { return each.name.ends_with("-fast"); });
    for (row &each : rows)
      each = {"cpu/" + each.name, "cpu-vectors", each.operation, each.make};
    rows.push_back({"cpu/launch", "costs", "launch", {}, 1});
  }

  void add(row made, const maker &make, index_t length) {
    made.make = [=] { return make(length); };
    rows.push_back(std::move(made));
  }

  void add_workloads() {
    using namespace problems;
    const struct {
      const char *name;
      maker make;
      index_t length;
      double bar, peer_time;
      const char *operation = name;
    } workloads[] = {
        {"saxpy", sliced(saxpy<float>), vector(), 1055, 1043},
        {"blackscholes", blackscholes, vector(), 1900, 1947},
        {"blackscholes-fast", blackscholes, vector(), 1780, 1761},
        {"sum", sliced(sum<float>), vector(), 346, 348},
        {"dot", dot, vector(), 695, 700},
        {"argmax", argmax, vector(), 352, 357},
        {"stats", stats, vector(), 350, 353},
        {"standardize", standardize, vector(), 1060, 1067},
        {"cumsum", sliced(cumsum<float>), vector(), 785, 864},
        {"recurrence", recurrence, vector(), 1370, 1513},
        {"drawdown", drawdown, vector(), 470, 1562},
        {"filter", filter, vector(), 625, 703},
        {"histogram", histogram, vector(), 365, 357},
        {"sum-small", sliced(sum<float>), short_vector(), 5.2, 9.3, "sum"},
        {"cumsum-small", sliced(cumsum<float>), short_vector(), 6.0, 9.0, "cumsum"},
    };
    for (const auto &each : workloads)
      add({each.name, "workloads", each.operation, {}, each.bar, each.peer_time}, each.make,
          each.length);
  }

  void add_sorting() {
    using namespace problems;
    const struct {
      const char *name;
      maker make;
      index_t length;
      double bar, peer_time;
      const char *operation = name;
    } all[] = {
        {"sort-uint32", sort<std::uint32_t>, vector(), 6500, 6353},
        {"sort-pairs", sort_pairs, vector(), 8900, 8665},
        {"sort-uint64", sort<std::uint64_t>, vector(), 17200, 16849},
        {"sort-small", sort<std::uint32_t>, vector() / 256, 70, 79, "sort-uint32"},
        {"reduce-by-key", reduce_by_key, vector(), 850, 872},
        {"unique-counts", unique_counts, vector() / 4, 1650, 1683},

    };
    for (const auto &each : all)
      add({each.name, "sorting", each.operation, {}, each.bar, each.peer_time}, each.make,
          each.length);
  }

  void add_slices() {
    const std::pair<std::string, sliced_maker> operations[] = {{"saxpy", problems::saxpy<float>},
                                                               {"sum", problems::sum<float>},
                                                               {"cumsum", problems::cumsum<float>}};
    for (const auto &[name, make] : operations) {
      add({name + "/offset", "slices", name, {}, 80}, sliced(make, slicing::offset), vector());
      add({name + "/reversed", "slices", name, {}, 80}, sliced(make, slicing::reversed), vector());
    }
  }

  void add_elements() {
    using namespace problems;
    const std::pair<const char *, sliced_maker> operations[] = {
        {"saxpy/int8", saxpy<std::int8_t>},  {"saxpy/half", saxpy<axle::half>},
        {"saxpy/double", saxpy<double>},     {"sum/int8", sum<std::int8_t>},
        {"sum/half", sum<axle::half>},       {"sum/double", sum<double>},
        {"cumsum/half", cumsum<axle::half>}, {"cumsum/double", cumsum<double>}};
    for (const auto &[name, make] : operations)
      add({name, "elements", name, {}, 80}, sliced(make), vector());
  }

  scale size_;
};

} // namespace

std::vector<row> all_rows(scale size) { return row_list(size).rows; }
