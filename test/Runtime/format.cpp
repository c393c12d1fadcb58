// Images survive encoding, and damaged ones are refused with a reason.
// RUN: runtime-format

#include "Check.h"
#include "Simulated.h"

#include "Format/Image.h"

using namespace axle::format;

namespace {

Image example() {
  Image image;
  image.Name = "scale";
  image.Targets = {75};
  image.Parameters = {{"a", "int", Access::value, 0, 4}, {"x", "float", Access::inout, 1, 4}};
  image.Sizes = {{SizeOp::Constant, -7}, {SizeOp::Extent, 1}, {SizeOp::Add, 0, 1}};
  image.Checks = {{Fault::view_index, 2, {0}, {1}, {"a.cpp", 3}}};
  image.Buffers = {{BufferKind::Parameter, 1, 4, {1}}};
  Stage &stage = image.Stages.emplace_back();
  stage.Extents = {1};
  stage.Words = 32;
  stage.Operands.emplace_back().Buffer = 0;
  stage.Values = {{0, 31}};
  Variant &variant = stage.Variants.emplace_back();
  variant.Threads = 32;
  variant.Ptx = {std::string("a\0\xff", 3)};
  variant.Cubins = {""};
  return image;
}

std::string refusal(const std::string &bytes, place at = place::current()) {
  std::string problem;
  expect(!decode(bytes, problem) && !problem.empty(), at);
  return problem;
}

} // namespace

TEST(round_trip) {
  std::string problem;
  const std::optional<Image> image = decode(encode(example()), problem);
  expect(image && encode(*image) == encode(example()));
  expect(image->Sizes[0].A == -7 && image->Stages[0].Axis == ax::detail::all_axes);
  expect(image->Stages[0].Variants[0].Ptx[0].size() == 3);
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

  std::string problem;
  const std::optional<Image> read = decode(bytes, problem);
  expect(read && read->Stages[0].Variants[0].Ptx == variant.Ptx &&
         read->Stages[0].Variants[0].Cubins == variant.Cubins);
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
      [](Image &image) { image.Stages[0].Operands[0].Buffer = 1; },
      [](Image &image) { image.Stages[0].Values[0].Word = 32; },
      [](Image &image) { image.Stages[0].Extents.resize(6); }, // no room for the chooser's words
      [](Image &image) { image.Targets.push_back(90); },
  };
  for (auto spoil : defects) {
    Image image = example();
    spoil(image);
    expect(mentions(refusal(encode(image)), "malformed"));
  }
}
