// Reading test data, and writing altered copies of it.
#pragma once

#include "Surroundings.h"

#include <fstream>
#include <iterator>

inline std::string contents_of(const std::string &name) {
  std::ifstream file(data_path(name), std::ios::binary);
  expect(file.good());
  return {std::istreambuf_iterator<char>(file), {}};
}

/// Loads bytes through a file that is gone afterwards.
inline ax::module load_bytes(const std::string &bytes) {
  std::FILE *file = std::tmpfile();
  const std::shared_ptr<void> closer(file, std::fclose);
  expect(std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() &&
         std::fflush(file) == 0);
  return ax::module::load("/proc/self/fd/" + show(fileno(file)));
}

inline std::string replaced(std::string text, const std::string &from, const std::string &to) {
  return text.replace(text.find(from), from.size(), to);
}
