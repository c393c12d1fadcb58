#include "Problem.h"

#include <cmath>
#include <sstream>
#include <stdexcept>

template <class... Parts> [[noreturn]] static void fail(const Parts &...parts) {
  std::ostringstream text;
  text.precision(9);
  (text << ... << parts);
  throw std::runtime_error(text.str());
}

void problem::add(output result, index_t element_bytes) {
  operands_.outputs.push_back(result.memory->data());
  output_bytes_ += result.written * element_bytes;
  outputs_.push_back(std::move(result));
}

void problem::reset_outputs() {
  for (output &each : outputs_)
    each.initial ? each.memory->fill(*each.initial) : each.memory->poison();
}

void problem::verify(double slack) const {
  for (std::size_t k = 0; k < outputs_.size(); ++k) {
    const output &result = outputs_[k];
    for (const sample &want : result.expected) {
      const index_t count = std::ssize(want.values);
      const std::vector<double> got = result.memory->read(want.first, want.step, count);
      for (index_t i = 0; i < count; ++i) {
        const double allowed = slack * (want.absolute + want.relative * std::abs(want.values[i]));
        if (!(std::abs(got[i] - want.values[i]) <= allowed))
          fail("element ", want.first + i * want.step, " of output ", k, " is ", got[i], ", not ",
               want.values[i]);
      }
    }
    if (const index_t written = result.memory->count_unpoisoned(); written != result.written)
      fail("output ", k, " has ", written, " elements written, not ", result.written);
  }
}
