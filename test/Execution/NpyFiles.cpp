// What `load` refuses, and what `save` leaves behind. Interop/npy.test has NumPy's own files.
// RUN: %on-cpu execution-npy-files
// RUN: %on-sm90 execution-npy-files
// RUN: %if gpu %{ %on-gpu execution-npy-files %}

#include "Surroundings.h"

#include <axle/io.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <sys/resource.h>

namespace fs = std::filesystem;
using ax::errc;
using namespace std::string_literals;
using ints = std::vector<int>;

namespace {

struct folder {
  folder() { fs::create_directory(path); }
  ~folder() { fs::remove_all(path); }

  fs::path holding(const std::string &bytes) const {
    std::ofstream(file, std::ios::binary) << bytes;
    return file;
  }

  const fs::path path = fs::temp_directory_path() / ("axle-npy-" + show(getpid()));
  const fs::path file = path / "a.npy";
};

std::string npy(const std::string &header, std::size_t bytes = 8) {
  return "\x93NUMPY\1\0"s + char(header.size()) + char(header.size() >> 8) + header +
         std::string(bytes, '\1');
}

std::string header(const std::string &type, const std::string &shape) {
  return "{'descr': " + type + ", 'fortran_order': False, 'shape': " + shape + ", }\n";
}

TEST(damaged_files) {
  const folder f;
  auto refused = [&](const std::string &bytes, const std::string &why,
                     place at = place::current()) {
    expect_refusal(errc::load, "a.npy: " + why, [&] { ax::load<int>(f.holding(bytes)); }, at);
  };
  const std::string whole = npy(header("'<i4'", "(2,)"));
  expect_elements(ax::load<int>(f.holding(whole + "more")), {0x01010101, 0x01010101});
  for (std::size_t length = 1; length < whole.size(); ++length)
    refused(whole.substr(0, length), "it is truncated");
  refused("", "it is empty");
  refused("1,2,3\n4,5,6\n", "it is not a .npy file");
  refused("PK\3\4 and so on", "it is an .npz archive");
  refused("\x80\4\x95 and so on", "it is a Python pickle");
  refused(npy(header("'|O'", "(1,)")), "it holds pickled Python objects");
  refused(npy(header("[('x', '<i4')]", "(1,)")), "it holds records");
  refused(npy(header("'<U2'", "(1,)")), "its elements of type '<U2' are not numbers");
  refused(npy(header("'<i3'", "(1,)")), "its elements of type '<i3'");
  refused("\x93NUMPY\4\0\0\0"s, "it has format version 4.0");
  refused("\x93NUMPY\2\0\xff\xff\xff\xff{"s, "it is truncated within its header");
  refused(npy(header("'<i4'", "(1000000000000,)")),
          "it is truncated: its header promises int32 of shape [1000000000000], which is "
          "4000000000000 bytes, and 8 follow");
  refused(npy(header("'<i4'", "(4611686018427387904,)")), "it is truncated");
  for (const char *shape : {"(-1,)", "(99999999999999999999,)", "(1 1)", "[1]", "(1.5,)", "(,)"})
    refused(npy(header("'<i4'", shape)), "its header is damaged");
  refused(npy("{'descr': '<i4', 'shape': (1,)}"), "its header is damaged");
  refused(npy("{'descr': '<i4', 'shape': (1,), 'shape': (1,)}"), "its header is damaged");
  expect_refusal(errc::load, "No such file", [&] { ax::load<int>(f.path / "none"); });
  expect_refusal(errc::load, "not a regular file", [&] { ax::load<int>(f.path); });
  expect_error(errc::shape, [&] {
    ax::load<int, 2>(f.holding(npy(header("'<i4'", "(0, 4611686018427387904)"))));
  });
}

TEST(other_types_and_ranks) {
  const folder f;
  ax::save(f.file, std::vector{1.0, 2.0});
  expect_refusal(errc::argument, "it holds float64, which does not convert to float32",
                 [&] { ax::load<float>(f.file); });
  expect_refusal(errc::shape, "it has rank 1 (shape [2]), not rank 2",
                 [&] { ax::load<double, 2>(f.file.string()); });
  expect_elements(ax::load<bool>(f.holding(npy(header("'|b1'", "(2L,)"), 0) + "\0\7"s)),
                  {false, true});

  using triple = std::array<short, 3>;
  ax::save(f.file.c_str(), std::vector<triple>{{1, 2, 3}});
  expect(ax::load<triple>(f.file).item() == triple{1, 2, 3});
  expect_refusal(errc::argument, "plain bytes (V6), which does not convert to int64",
                 [&] { ax::load<long>(f.file); });
}

/// Whatever is changed in a header, the file loads as something that it holds, or is refused.
TEST(random_damage) {
  const folder f;
  const std::string whole = npy(header("'<i2'", "(2, 3)"), 12),
                    letters = "0123456789(),:'\" {}<>|ifuV-L";
  int loaded = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string bytes = whole;
    for (auto changes = 1 + random_bits() % 3; changes > 0; --changes) {
      const char next =
          random_bits() % 4 ? letters[random_bits() % letters.size()] : char(random_bits());
      const std::size_t at = random_bits() % bytes.size(), removed = random_bits() % 2;
      bytes.replace(at, removed, random_bits() % 2, next);
    }
    try {
      expect(ax::load<double, 2>(f.holding(bytes)).size() <= 15);
      ++loaded;
    } catch (const ax::error &error) {
      expect(error.code() == errc::load || error.code() == errc::shape ||
             error.code() == errc::argument);
    }
  }
  expect(loaded > 30 && loaded < 2000);
}

TEST(several_chunks_of_any_layout) {
  const folder f;
  const index_t n = 9'000'001;
  const auto values = generate(2 * n, [](index_t i) { return int(i); });
  const ax::host_view<const int, 2> rows(values.data(), {2, n});
  for (const auto &each : {rows, transpose(rows), flip(rows)}) {
    ax::save(f.file, each);
    expect(ax::load<int, 2>(f.file).to_vector() == each.to_vector());
  }
}

TEST(a_failed_save_leaves_the_old_file) {
  const folder f;
  ax::save(f.file, ax::array<int>(ints{1, 2}));
  std::signal(SIGXFSZ, SIG_IGN);
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{1000, usual.rlim_max};
  for (const int n : {300, 100000}) {
    setrlimit(RLIMIT_FSIZE, &small);
    expect_refusal(errc::argument, "a.npy: File too large", [&] { ax::save(f.file, ints(n)); });
    setrlimit(RLIMIT_FSIZE, &usual);
  }
  expect_elements(ax::load<int>(f.file), {1, 2});
  expect(std::distance(fs::directory_iterator(f.path), {}) == 1);
  expect_refusal(errc::argument, "No such file", [&] { ax::save(f.path / "none/a.npy", ints(1)); });
  expect_refusal(errc::argument, "Is a directory", [&] { ax::save(f.path, ints(1)); });
}

TEST(a_save_keeps_links_and_permissions) {
  const folder f;
  ax::save(f.file, ints{1});
  fs::permissions(f.file, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink(f.file, f.path / "link");
  ax::save(f.path / "link", ints{2});
  expect(fs::is_symlink(f.path / "link") && ax::load<int>(f.file).item() == 2);
  expect(fs::status(f.file).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
}

} // namespace
