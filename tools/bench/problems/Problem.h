// An operation's data on the device, and the results that any contender must give.
#pragma once

#include "../Contender.h"
#include "Buffer.h"

#include <algorithm>
#include <optional>

/// Evenly spaced elements of an array.
struct line {
  index_t first, step, length;

  index_t at(index_t i) const { return first + i * step; }
};

/// What some evenly spaced elements of an output must hold.
struct sample {
  index_t first, step;
  std::vector<double> values;
  /// The error allowed is `absolute + relative * |value|`.
  double absolute = 0, relative = 0;
};

using samples = std::vector<sample>;

class problem {
public:
  explicit problem(index_t length) { operands_.length = length; }

  template <class T = float> void add_input(noise source, index_t size) {
    add_input<T>(source, line{0, 1, size});
  }

  /// An input that is a slice of a longer array. Its step is 1, unless it is the first input.
  template <class T = float> void add_input(noise source, line slice) {
    buffer &memory = *inputs_.emplace_back(
        make_buffer<T>(std::max(slice.first, slice.at(slice.length - 1)) + 1));
    memory.fill(source);
    if (operands_.inputs.empty())
      operands_.step = slice.step;
    operands_.inputs.push_back(static_cast<T *>(memory.data()) + slice.first);
    input_bytes_ += slice.length * index_t{sizeof(T)};
  }

  /// A call must write `written` elements, by default all.
  template <class T = float>
  void add_output(index_t size, samples expected, std::optional<index_t> written = {}) {
    add({make_buffer<T>(size), std::move(expected), written.value_or(size), {}}, sizeof(T));
  }

  template <class T = float> void add_inout(noise source, index_t size, samples expected) {
    add({make_buffer<T>(size), std::move(expected), size, source}, sizeof(T));
    input_bytes_ += size * index_t{sizeof(T)};
  }

  const operands &memory() const { return operands_; }
  index_t input_bytes() const { return input_bytes_; }
  /// With each input read once and each output written once.
  index_t bytes_moved() const { return input_bytes_ + output_bytes_; }

  /// Wipes out what the last contender wrote.
  void reset_outputs();

  /// Throws std::runtime_error unless the outputs are right. `slack` multiplies the tolerances.
  void verify(double slack) const;

private:
  struct output {
    std::unique_ptr<buffer> memory;
    samples expected;
    index_t written;
    std::optional<noise> initial;
  };

  void add(output result, index_t element_bytes);

  operands operands_;
  std::vector<std::unique_ptr<buffer>> inputs_;
  std::vector<output> outputs_;
  index_t input_bytes_ = 0, output_bytes_ = 0;
};
