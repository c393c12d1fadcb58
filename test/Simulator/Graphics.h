// OpenGL's buffers and CUDA's textures, as far as the driver knows them.

#pragma once

#include "Streams.h"

#include <array>
#include <optional>
#include <span>
#include <vector>

namespace axle::sim {

struct GlBuffer {
  std::vector<std::byte> Bytes;
  uint64_t MappedAt = 0;
  /// When OpenGL has it back.
  Marker Unmapped = {};
};

struct Texels {
  CUDA_ARRAY3D_DESCRIPTOR Shape;
  std::shared_ptr<std::vector<std::byte>> Bytes;
};

struct Texture {
  CUarray Source;
  CUDA_TEXTURE_DESC Sampling;
};

/// What a `tex` instruction of floats gives, or nothing for a handle that is stale or of another
/// rank. The driver's lock is held.
std::optional<std::array<float, 4>> sampleTexture(CUtexObject Handle, std::span<const float> Point);

} // namespace axle::sim
