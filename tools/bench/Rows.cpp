#include "Rows.h"

#include "problems/Problems.h"

#include <axle/half.h>

namespace {

using maker = std::function<problem(shape)>;
using sliced_maker = problem (*)(shape, slicing);

maker sliced(sliced_maker make, slicing slice = slicing::whole) {
  return [=](shape vector) { return make(vector, slice); };
}

maker along(problem (*make)(shape, int), int axis) {
  return [=](shape matrix) { return make(matrix, axis); };
}

class row_list {
public:
  explicit row_list(scale size) : size_(size), full_(size == scale::full) {
    if (size == scale::cpu) {
      add_for_cpu();
      return;
    }
    add({"copy", "baseline", "copy", {}}, problems::copy, vector());
    add_workloads();
    add_sorting();
    add_slices();
    add_elements();
    add_shapes();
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
  shape sized(shape full, shape on_cpu, shape small) const {
    return full_ ? full : size_ == scale::cpu ? on_cpu : small;
  }
  shape vector() const { return sized({1, 1 << 28}, {1, 1 << 24}, {1, 30011}); }
  shape short_vector() const { return sized({1, 1 << 16}, {1, 1 << 13}, {1, 211}); }
  shape square() const { return sized({16384, 16384}, {4096, 4096}, {173, 173}); }
  shape long_rows() const { return sized({65536, 4096}, {4096, 4096}, {692, 43}); }

  void add_for_cpu() {
    add_workloads();
    std::erase_if(rows, [](const row &each) { return each.name.ends_with("-fast"); });
    for (row &each : rows)
      each = {"cpu/" + each.name, "cpu", each.operation, each.make};
    rows.push_back({"cpu/launch", "costs", "launch", {}, 1});
  }

  void add(row made, const maker &make, shape extents) {
    made.make = [=] { return make(extents); };
    rows.push_back(std::move(made));
  }

  void add_workloads() {
    using namespace problems;
    const struct {
      const char *name;
      maker make;
      shape extents;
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
        {"stencil", stencil, square(), 750, 758},
        {"transpose", transpose, square(), 1080, 1080},
        {"colsum", along(sum_along, 0), square(), 350, 349, "sum-axis0"},
        {"softmax", softmax, long_rows(), 720, 712},
        {"layernorm", layernorm, long_rows(), 720, 710},
        {"rowcumsum", along(cumsum_along, 1), long_rows(), 740, 816, "cumsum-axis1"},
        {"allpairs", allpairs, short_vector(), 2000, 2699},
        {"sum-small", sliced(sum<float>), short_vector(), 5.2, 9.3, "sum"},
        {"cumsum-small", sliced(cumsum<float>), short_vector(), 6.0, 9.0, "cumsum"},
    };
    for (const auto &each : workloads)
      add({each.name, "workloads", each.operation, {}, each.bar, each.peer_time}, each.make,
          each.extents);
  }

  void add_sorting() {
    using namespace problems;
    const index_t size = full_ ? 1 << 26 : 30011;
    const auto rows_of = [&](index_t columns) {
      return columns < size ? shape{size / columns, columns} : shape{2, size / 2};
    };
    const struct {
      const char *name;
      maker make;
      shape extents;
      double bar, peer_time;
      const char *operation = name;
    } all[] = {
        {"sort-uint32", sort<std::uint32_t>, vector(), 6500, 6353},
        {"sort-pairs", sort_pairs, vector(), 8900, 8665},
        {"sort-uint64", sort<std::uint64_t>, vector(), 17200, 16849},
        {"sort-small", sort<std::uint32_t>, {1, size / 64}, 70, 79, "sort-uint32"},
        {"reduce-by-key", reduce_by_key, vector(), 850, 872},
        {"sort-rows-16", sort_rows, rows_of(16), 230, 4168, "sort-rows"},
        {"sort-rows-256", sort_rows, rows_of(256), 320, 2384, "sort-rows"},
        {"sort-rows-4096", sort_rows, rows_of(4096), 750, 2172, "sort-rows"},
        {"sort-rows-65536", sort_rows, rows_of(65536), 2500, 4860, "sort-rows"},
        {"argsort", argsort, {1, size}, 2900, 3451},
        {"top", top, {1, size}, 300, 1358},
        {"top-rows-131072", top, rows_of(131072), 300, 889, "top"},
        {"top-rows-256", top, rows_of(256), 300, 3166, "top"},
        {"median", median, {1, size}, 400, 1951},
        {"median-rows-1024", median, rows_of(1024), 500, 2639, "median"},
        {"unique-counts", unique_counts, {1, size}, 1650, 1683},
        {"searchsorted", searchsorted, {1, size}, 2500, 4580},
    };
    for (const auto &each : all)
      add({each.name, "sorting", each.operation, {}, each.bar, each.peer_time}, each.make,
          each.extents);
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

  void add_shapes() {
    const struct {
      std::string name;
      maker make;
      /// Up to 2^18 columns, and beyond.
      double narrow_bar, wide_bar;
    } operations[] = {{"sum-axis0", along(problems::sum_along, 0), 70, 70},
                      {"sum-axis1", along(problems::sum_along, 1), 70, 70},
                      {"cumsum-axis0", along(problems::cumsum_along, 0), 62, 62},
                      {"cumsum-axis1", along(problems::cumsum_along, 1), 70, 70},
                      {"softmax", problems::softmax, 85, 45},
                      {"softmax-function", problems::softmax, 85, 63}};
    const index_t size = full_ ? 1 << 28 : 1 << 17;
    for (const auto &[name, make, narrow_bar, wide_bar] : operations)
      for (const index_t columns : {2, 5, 32, 100, 1000, 4096, 1 << 16, 1 << 18, 1 << 20, 1 << 24})
        if (const double bar = columns <= 1 << 18 ? narrow_bar : wide_bar; columns < size)
          add({name + "/" + std::to_string(columns), "shapes", name, {}, bar}, make,
              {size / columns, columns});
  }

  scale size_;
  bool full_;
};

} // namespace

std::vector<row> all_rows(scale size) { return row_list(size).rows; }
