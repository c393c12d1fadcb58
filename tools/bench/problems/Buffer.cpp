#include "Buffer.h"

#include <axle/axle.h>

#include <limits>

namespace ax = axle;

namespace kernels {

template <class T>
constexpr T poison_value =
    std::numeric_limits<T>::has_quiet_NaN ? std::numeric_limits<T>::quiet_NaN()
                                          : std::numeric_limits<T>::lowest();

template <class T> AXLE_KERNEL void generate(noise source, ax::out<T> y) {
  y = ax::map([&](index_t i) { return source.as<T>(i); }, ax::iota(y.size()));
}

template <class T> AXLE_KERNEL void poison(ax::out<T> y) { y = poison_value<T>; }

template <class T> AXLE_KERNEL index_t count_unpoisoned(ax::in<T> x) {
  if constexpr (std::is_integral_v<T>)
    return ax::count(x != poison_value<T>);
  else
    return ax::count(!ax::isnan(x));
}

} // namespace kernels

namespace {

const ax::stream &preparation() {
  static const ax::stream queue;
  return queue;
}

template <class T> class typed_buffer final : public buffer {
public:
  explicit typed_buffer(index_t size) : elements_(size, ax::uninitialized) {}

  void *data() override { return elements_.data(); }

  void fill(noise source) override {
    preparation().launch<kernels::generate<T>>(source, elements_);
    preparation().synchronize();
  }

  void poison() override {
    preparation().launch<kernels::poison<T>>(elements_);
    preparation().synchronize();
  }

  index_t count_unpoisoned() const override {
    return preparation().launch<kernels::count_unpoisoned<T>>(elements_);
  }

  std::vector<double> read(index_t first, index_t step, index_t count) const override {
    const std::vector<T> values =
        ax::view<const T>(elements_.data() + first, {count}, {step}).to_vector();
    return {values.begin(), values.end()};
  }

private:
  ax::array<T> elements_;
};

} // namespace

template <class T> std::unique_ptr<buffer> make_buffer(index_t size) {
  return std::make_unique<typed_buffer<T>>(size);
}

template std::unique_ptr<buffer> make_buffer<std::int8_t>(index_t);
template std::unique_ptr<buffer> make_buffer<int>(index_t);
template std::unique_ptr<buffer> make_buffer<std::uint32_t>(index_t);
template std::unique_ptr<buffer> make_buffer<std::uint64_t>(index_t);
template std::unique_ptr<buffer> make_buffer<std::int64_t>(index_t);
template std::unique_ptr<buffer> make_buffer<ax::half>(index_t);
template std::unique_ptr<buffer> make_buffer<float>(index_t);
template std::unique_ptr<buffer> make_buffer<double>(index_t);
