// Images survive encoding, and damaged ones are refused with a reason.
// RUN: env STORED=%bin/test-data/stored-1-folds.axm runtime-format

#include "Check.h"
#include "Simulated.h"

#include "Format/Bytes.h"
#include "Format/ModuleFile.h"
#include "Launch/Images.h"

#include <fstream>
#include <sstream>

using namespace axle::format;

namespace {

Image decode(const std::string &bytes) { return axle::runtime::readEmbeddedImage(bytes).Plan; }

Type number(const char *spelling, TypeCode code) { return {spelling, 4, code, false, 4, {}}; }

Image example() {
  Image image;
  image.Name = "scale";
  image.Targets = {75};
  image.Parameters = {{"a", number("int", TypeCode::Signed)},
                      {"x", number("float", TypeCode::Float), Access::inout, 1}};
  image.Sizes = {{SizeOp::Constant, -7}, {SizeOp::Extent, 1}, {SizeOp::Add, 0, 1}};
  image.Checks = {{Fault::view_index, 2, {0}, {1}, {"a.cpp", 3}}};
  image.Buffers = {{BufferKind::Parameter, 1, 4, {1}}};
  Stage &stage = image.Stages.emplace_back();
  stage.Extents = {1};
  stage.Words = 32;
  stage.Addresses = {{0, 4, 0, 8}};
  stage.Program = {{SizeOp::OfKernel, 1}, {SizeOp::AddressBits, 0, 15}};
  stage.Values = {{0, 31}};
  Variant &variant = stage.Variants.emplace_back();
  variant.Threads = 32;
  variant.Geometry = {{1, 9}};
  variant.Ptx = {std::string("a\0\xff", 3)};
  variant.Cubins = {""};
  return image;
}

std::string refusal(const std::string &bytes, place at = place::current()) {
  return expect_error(ax::errc::load, [&] { decode(bytes); }, at);
}

std::string stored_module() {
  std::ostringstream bytes;
  bytes << std::ifstream(std::getenv("STORED"), std::ios::binary).rdbuf();
  return bytes.str();
}

std::string with_checksum(std::string bytes) {
  const std::uint64_t sum = checksum(bytes);
  return bytes.append(reinterpret_cast<const char *>(&sum), sizeof sum);
}

} // namespace

TEST(round_trip) {
  const Image image = decode(encode(example()));
  expect(encode(image) == encode(example()));
  expect(image.Sizes[0].A == -7 && image.Stages[0].Variants[0].Geometry[0].Word == 9);
  expect(image.Stages[0].Variants[0].Ptx[0].size() == 3);
}

TEST(fields_have_tags) {
  Writer out;
  out.write(SourceLine{"f", 300});
  expect(out.Bytes == std::string("\1\2\1f\2\2\xac\2\0", 9));

  // One that is unknown is skipped, and one that is missing keeps its default.
  const std::string later("\x63\3abc\4\1\x09\0", 9);
  AddressWord address;
  Reader in(later);
  in.read(address);
  expect(in.succeeded() && address.Word == 9 && address.Buffer == NoBuffer);
}

TEST(unknown_features_are_refused) {
  Image image = example();
  image.Features = {"teleport"};
  image.Sizes[0].Op = static_cast<SizeOp>(200);
  expect(mentions(refusal(encode(image)), "'scale' requires the feature 'teleport'"));
}

TEST(endless_nesting_is_refused) {
  Image image = example();
  Type &outer = image.Parameters[0].Element;
  for (int depth = 0; depth < 600; ++depth)
    outer.Fields = {{"inner", outer}};
  expect(mentions(refusal(encode(image)), "malformed"));
}

// With a checksum that matches, so that the damage reaches the reader.
TEST(any_bytes_load_or_are_refused) {
  const std::string current = encode(example()), first = stored_module();
  int loaded = 0, refused = 0;
  for (const std::string *good : {&current, &first})
    for (std::size_t i = 16; i < std::min<std::size_t>(good->size() - 8, 700);
         i += good == &first ? 13 : 1) {
      std::string bytes = good->substr(0, good->size() - 8);
      bytes[i] ^= static_cast<char>(0x81 + i);
      try {
        loaded += !axle::runtime::readModule(with_checksum(bytes)).empty();
      } catch (const ax::error &error) {
        refused += error.code() == ax::errc::load;
      }
    }
  expect(loaded > 10 && refused > 100);
}

// What release 0.1 embeds in a generated source is a kernel as its modules hold it.
TEST(embedded_image_of_format_1) {
  const auto text = [](const std::string &own) {
    return char(own.size()) + std::string(3, 0) + own;
  };
  const std::string no_more(4 + 4 + 1 + 8 * 4, 0); // its line, its targets, a flag and the lists
  const std::string bytes =
      with_checksum(std::string("AXLE\1\0\0\0", 8) + text("old") + text("old.cpp") + no_more);
  expect(decode(bytes).Where.File == "old.cpp");
  for (std::size_t i = 0; i < bytes.size(); ++i)
    refusal(bytes.substr(0, i));
}

TEST(code_for_several_targets_is_stored_once) {
  const std::string body(1000, 'b');
  Image image = example();
  image.Targets = {75, 80, 86, 89, 90};
  Variant &variant = image.Stages[0].Variants[0];
  variant.Ptx = {"old" + body, "old" + body, "newer" + body, body, "other"};
  variant.Cubins = {"", "x", "", "", "xx"};
  const std::string bytes = encode(image);
  expect(bytes.size() < encode(example()).size() + 2 * body.size());

  const Variant read = decode(bytes).Stages[0].Variants[0];
  expect(read.Ptx == variant.Ptx && read.Cubins == variant.Cubins);
}

TEST(damage) {
  const std::string bytes = encode(example());
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    refusal(bytes.substr(0, i));
    std::string flipped = bytes;
    flipped[i] ^= 0x40;
    refusal(flipped);
  }
  refusal(bytes + '\0');
  expect(mentions(refusal(bytes.substr(0, 40)), "truncated"));
  std::string newer = bytes;
  ++newer[4];
  expect(mentions(refusal(newer), "version " + show(Version + 1)));
}

TEST(indices_out_of_range) {
  void (*const defects[])(Image &) = {
      [](Image &image) { image.Sizes[2].B = 2; },
      [](Image &image) { image.Sizes[1].B = 1; },
      [](Image &image) { image.Sizes[0] = {SizeOp::Argument, 0, 2, 4}; },
      [](Image &image) { image.Checks[0].Holds = 3; },
      [](Image &image) { image.Buffers[0].Index = 0; },
      [](Image &image) { image.Buffers.push_back({BufferKind::ArrayResult, 7, 4, {}}); },
      [](Image &image) { image.Stages[0].Addresses[0].Buffer = 1; },
      [](Image &image) { image.Stages[0].Program[0].A = 3; },
      [](Image &image) { image.Stages[0].Program[1].A = 1; },
      [](Image &image) { image.Stages[0].Program[1] = {SizeOp::Extent, 1}; },
      [](Image &image) { image.Sizes[0] = {SizeOp::CacheBytes}; },
      [](Image &image) { image.Stages[0].Variants[0].Blocks = 2; },
      [](Image &image) { image.Stages[0].Variants[0].Geometry[0].Word = 32; },
      [](Image &image) { image.Parameters[0].Element.Fields = {{"f", number("", {}), 1}}; },
      [](Image &image) { image.Stages[0].Values[0].Word = 32; },
      [](Image &image) { image.Stages[0].Words = MaxWords + 1; },
      [](Image &image) { image.Targets.push_back(90); },
  };
  for (auto spoil : defects) {
    Image image = example();
    spoil(image);
    expect(mentions(refusal(encode(image)), "malformed"));
  }
}
