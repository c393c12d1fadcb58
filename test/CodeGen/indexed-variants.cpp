// Indexed writes in each skeleton and variant. Small tiles let short inputs reach all their paths.
// RUN: %axlec --embed-ir --small-tiles %s -o %t
// RUN: %on-every-device %t
#include <axle/axle.h>

#include <algorithm>
#include <cstdio>
#include <vector>
using namespace axle;

struct triple {
  int a, b, c;
};

AXLE_KERNEL void in_map(in<int> at, in<float> x, inout<float> y) { scatter_add(y, at, x); }

AXLE_KERNEL index_t in_reduction(in<int> at, inout<float> y) {
  scatter_add(y, at, 1.0f);
  return sum(at);
}

AXLE_KERNEL void in_scan(in<int> at, inout<index_t> y, out<index_t> odd, out<int> even) {
  scatter_add(y, at, cumsum(at));
  copy_if(odd, cumsum(at), at % 2 == 1);
  copy_if(flip(even), at, at % 2 == 0);
}

AXLE_KERNEL index_t rows(in<int, 2> at, out<int> y) { return copy_if(y, at, at > 0); }

AXLE_KERNEL void along_axis(in<int, 2> at, inout<int> y) { scatter_add(y, max(at, axis<1>), 2); }

AXLE_KERNEL void wide(in<int> at, out<triple> y) {
  scatter(y, at, map([](index_t i) { return triple{int(i), int(i), int(i)}; }, iota(at.size())));
}

static bool agrees(int n, int bins, int used) {
  std::vector<int> at(n), even(n), want_even(n), peaks(bins), want_peaks(bins);
  std::vector<float> x(n), sums(bins), want_sums(bins), counts(bins), want_counts(bins);
  std::vector<index_t> scanned(bins), want_scanned(bins), odd(n), want_odd(n);
  std::vector<triple> winners(bins);
  index_t total = 0;
  for (int i = 0, odds = 0, evens = 0; i < n; ++i) {
    const int bin = at[i] = static_cast<int>(i * 2654435761U >> 8) % used;
    want_sums[bin] += x[i] = static_cast<float>(i % 7);
    want_counts[bin] += 1;
    want_scanned[bin] += total += bin;
    if (bin % 2 == 1)
      want_odd[odds++] = total;
    else
      want_even[n - ++evens] = bin;
    if (i % 2 == 1)
      want_peaks[std::max(bin, at[i - 1])] += 2;
  }

  launch<in_map>(at, x, sums);
  bool right = launch<in_reduction>(at, counts) == total;
  launch<in_scan>(at, scanned, odd, even);
  launch<along_axis>(host_view<int, 2>(at.data(), {n / 2, 2}), peaks);
  std::vector<int> kept(n), want_kept(n);
  const auto end = std::copy_if(at.begin(), at.end() - n % 2, want_kept.begin(),
                                [](int bin) { return bin > 0; });
  right = right &&
          launch<rows>(host_view<int, 2>(at.data(), {n / 2, 2}), kept) == end - want_kept.begin() &&
          kept == want_kept;
  launch<wide>(at, winners);
  for (const int bin : at) {
    const auto [a, b, c] = winners[bin];
    right = right && a == b && b == c && at[a] == bin;
  }
  return right && sums == want_sums && counts == want_counts && scanned == want_scanned &&
         odd == want_odd && even == want_even && peaks == want_peaks;
}

int main() {
  constexpr float denormal = 0x1p-140F;
  std::vector<float> tiny(9000, denormal);
  launch<in_map>(std::vector<int>(100, 5), std::vector<float>(100, denormal), tiny);
  if (tiny[5] != 101 * denormal)
    return 1;

  for (const int n : {0, 1, 77, 5003})
    for (const int bins : {13, 9000})
      for (const int used : {1, 3, bins})
        if (!agrees(n, bins, used)) {
          std::printf("wrong for %d elements in %d of %d bins\n", n, used, bins);
          return 1;
        }
}
