// For npy.py. Each line of input is a type, a rank, a file to load, and one to save it as or "-" to
// print it. Each answer ends with a null character.

#include <axle/io.h>

#include <complex>
#include <iostream>
#include <map>

namespace {

using action = void (*)(const std::string &from, const std::string &to);

template <class T, int R> void pass(const std::string &from, const std::string &to) {
  const auto loaded = axle::load<T, R>(from);
  if (to == "-")
    std::cout << loaded;
  else
    axle::save(to, loaded);
}

template <class T>
constexpr std::array<action, 4> by_rank{pass<T, 0>, pass<T, 1>, pass<T, 2>, pass<T, 3>};

} // namespace

int main() {
  const std::map<std::string, std::array<action, 4>> by_type{
      {"bool", by_rank<bool>},
      {"int8", by_rank<std::int8_t>},
      {"int16", by_rank<std::int16_t>},
      {"int32", by_rank<std::int32_t>},
      {"int64", by_rank<std::int64_t>},
      {"uint8", by_rank<std::uint8_t>},
      {"uint16", by_rank<std::uint16_t>},
      {"uint32", by_rank<std::uint32_t>},
      {"uint64", by_rank<std::uint64_t>},
      {"float16", by_rank<axle::half>},
      {"bfloat16", by_rank<axle::bfloat16>},
      {"float32", by_rank<float>},
      {"float64", by_rank<double>},
      {"float128", by_rank<long double>},
      {"complex64", by_rank<std::complex<float>>},
      {"complex128", by_rank<std::complex<double>>}};
  std::size_t rank = 0;
  for (std::string type, from, to; std::cin >> type >> rank >> from >> to;
       std::cout << '\0' << std::flush)
    try {
      by_type.at(type).at(rank)(from, to);
    } catch (const axle::error &error) {
      std::cout << error.what();
    }
}
