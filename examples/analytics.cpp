// For each customer in a table of orders, the median and the ten largest of the amounts that were
// paid. Customers have 64-bit numbers, far too sparse to index an array with.

#include <axle/all.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <random>
#include <vector>

namespace ax = axle;

struct Order {
  std::uint64_t customer;
  float amount;
  bool is_paid;
};

constexpr int best = 10;

AXLE_KERNEL auto summarize(ax::in<Order> table) {
  const auto paid = table[ax::map(&Order::is_paid, table)];

  // Sorts are stable, so the second leaves each customer's amounts in descending order.
  const auto [falling, owners] = ax::sort_by_key(ax::map(&Order::amount, paid),
                                                 ax::map(&Order::customer, paid), ax::descending);
  const auto [keys, amounts] = ax::sort_by_key(owners, falling);

  const auto [customers, counts] = ax::reduce_by_key(keys, 1);
  const auto starts = ax::cumsum(counts) - counts;
  const auto medians = (amounts[starts + (counts - 1) / 2] + amounts[starts + counts / 2]) / 2;

  const auto rank = ax::iota(best);
  const auto first = starts(ax::slice{}, ax::newaxis), count = counts(ax::slice{}, ax::newaxis);
  const auto top = ax::where(rank < count, amounts[first + ax::minimum(rank, count - 1)], 0);
  return std::tuple(customers, medians, top);
}

int main() {
  std::mt19937_64 random(1); // NOLINT(bugprone-random-generator-seed): the same table each time
  std::vector<Order> table(30000);
  std::map<std::uint64_t, std::vector<float>> groups;
  for (Order &order : table) {
    const std::uint64_t regular = random() % 500;
    order = {random() % (regular + 1) * 0x9e3779b97f4a7c15,
             static_cast<float>(random() % 100000) / 100, random() % 4 != 0};
    if (order.is_paid)
      groups[order.customer].push_back(order.amount);
  }

  const auto [on_device, median_array, top_array] = ax::launch<summarize>(table);
  const std::vector customers = on_device.to_vector();
  const std::vector medians = median_array.to_vector(), top = top_array.to_vector();
  std::printf("%zu customers; the first has a median of %.2f, and at most %.2f\n", customers.size(),
              medians[0], top[0]);

  bool is_right = customers.size() == groups.size();
  for (std::size_t row = 0; auto &[customer, amounts] : groups) {
    std::ranges::sort(amounts, std::greater{});
    const float median = (amounts[(amounts.size() - 1) / 2] + amounts[amounts.size() / 2]) / 2;
    amounts.resize(best);
    is_right = is_right && customers[row] == customer && medians[row] == median &&
               std::equal(amounts.begin(), amounts.end(), &top[row * best]);
    ++row;
  }
  return is_right ? 0 : 1;
}
