// The entry points of `texture`.

#include "Errors/Faults.h"
#include "Memory/Strides.h"
#include "StreamState.h"

#include <axle/graphics.h>

#include <algorithm>

using namespace axle::runtime;

namespace axle::detail {

struct texture_state {
  ~texture_state() {
    cleanUp(Gpu, [&] {
      Gpu.waitUntilIdle();
      if (Handle)
        Gpu.Api.cuTexObjectDestroy(Handle);
      if (Texels)
        Gpu.Api.cuArrayDestroy(Texels);
    });
  }

  Device &Gpu;
  CUarray Texels = nullptr;
  CUtexObject Handle = 0;
};

namespace {

bool holdsIntegers(const texture_format &Format) {
  return Format.channel.kind != type_kind::floating && Format.channel.kind != type_kind::half;
}

CUarray_format channelFormatOf(const texture_format &Format) {
  constexpr CUarray_format Signed[] = {CU_AD_FORMAT_SIGNED_INT8, CU_AD_FORMAT_SIGNED_INT16,
                                       CU_AD_FORMAT_SIGNED_INT32};
  constexpr CUarray_format Unsigned[] = {CU_AD_FORMAT_UNSIGNED_INT8, CU_AD_FORMAT_UNSIGNED_INT16,
                                         CU_AD_FORMAT_UNSIGNED_INT32};
  const auto [Kind, Size] = Format.channel;
  if (!holdsIntegers(Format))
    return Size == 2 ? CU_AD_FORMAT_HALF : CU_AD_FORMAT_FLOAT;
  return (Kind == type_kind::signed_integer ? Signed : Unsigned)[Size / 2];
}

CUDA_TEXTURE_DESC samplingOf(const texture_format &Format, int Rank) {
  const bool IsLinear = Format.between == filter::linear;
  const bool IsNormalized = Format.given == coordinates::normalized;
  if (IsLinear && holdsIntegers(Format) && Format.channel.size == 4)
    throw error(errc::argument,
                "the hardware cannot blend 32-bit integers; use floats, or filter::nearest");
  if (!IsNormalized && (Format.outside == beyond::wrap || Format.outside == beyond::reflect))
    throw error(errc::argument, "the hardware wraps and reflects only normalized coordinates");
  if (holdsIntegers(Format) && Format.border != 0)
    throw error(errc::argument, "the value outside a texture of integers must be 0");

  CUDA_TEXTURE_DESC Sampling{};
  // A line is sampled as the edge of an image of one row, where it must not blend with a border.
  std::ranges::fill(Sampling.addressMode, CU_TR_ADDRESS_MODE_CLAMP);
  std::fill_n(Sampling.addressMode, Rank,
              Format.outside == beyond::edge      ? CU_TR_ADDRESS_MODE_CLAMP
              : Format.outside == beyond::wrap    ? CU_TR_ADDRESS_MODE_WRAP
              : Format.outside == beyond::reflect ? CU_TR_ADDRESS_MODE_MIRROR
                                                  : CU_TR_ADDRESS_MODE_BORDER);
  std::ranges::fill(Sampling.borderColor, static_cast<float>(Format.border));
  Sampling.filterMode = IsLinear ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT;
  Sampling.flags = (IsNormalized ? CU_TRSF_NORMALIZED_COORDINATES : 0) |
                   (holdsIntegers(Format) && !IsLinear ? CU_TRSF_READ_AS_INTEGER : 0);
  return Sampling;
}

void checkTextureShape(const Device &Gpu, const region &Elements) {
  const std::vector<CUdevice_attribute> Limits[] = {
      {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_WIDTH},
      {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH},
      {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT,
       CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH}};
  if (Elements.size() == 0)
    throw error(errc::shape, "it would have no elements");
  std::vector<index_t> Most(Elements.rank);
  std::ranges::transform(Limits[Elements.rank - 1], Most.begin(),
                         [&](CUdevice_attribute Limit) { return Gpu.attribute(Limit); });
  if (!std::ranges::equal(extentsOf(Elements), Most, std::less_equal()))
    throw error(errc::shape, "this GPU allows at most " + formatShape(Most));
}

/// \p Rows is row-major.
void copyToTexels(Stream &Queue, const region &Rows, const CUDA_ARRAY3D_DESCRIPTOR &Shape,
                  CUarray To) {
  CUDA_MEMCPY3D Copy{}; // NOLINT(bugprone-invalid-enum-default-initialization): both are set
  Copy.srcMemoryType = CU_MEMORYTYPE_DEVICE;
  Copy.srcDevice = addressOf(Rows.data);
  Copy.WidthInBytes = Copy.srcPitch = Shape.Width * Rows.element_size;
  Copy.Height = Copy.srcHeight = std::max<std::size_t>(Shape.Height, 1);
  Copy.Depth = std::max<std::size_t>(Shape.Depth, 1);
  Copy.dstMemoryType = CU_MEMORYTYPE_ARRAY;
  Copy.dstArray = To;
  const Stream::Turn Turn(Queue);
  Queue.use(Rows, /*Writes=*/false);
  AXLE_CHECKED(Queue.Gpu.Api, cuMemcpy3DAsync_v2, &Copy, Queue.Handle);
  Queue.wait(); // so that any stream may sample it
}

} // namespace

texture_state *create_texture(const memory &From, const texture_format &Format,
                              unsigned long long &Handle) try {
  Session *Owner = Session::get();
  if (!Owner)
    throw error(errc::no_device, "that needs a GPU, and the program runs on the CPU");
  Device &Gpu = Owner->Gpu;
  const ContextScope Scope(Gpu);
  region Rows = From.elements;
  const CUDA_TEXTURE_DESC Sampling = samplingOf(Format, Rows.rank);
  checkTextureShape(Gpu, Rows);

  OwnedArray Temporary;
  if (From.on_host || !isRowMajor(Rows) || Session::ordinalHolding(Rows.data) != Gpu.Ordinal) {
    Rows = allocate_array(Rows.element_size, Rows.rank, Rows.extents, /*zeroed=*/false);
    Temporary = decltype(Temporary)(Rows.data);
    copy_memory(nullptr, From, {Rows});
  }

  auto FromEnd = [&](int Axis) { return Axis <= Rows.rank ? std::size_t(Rows.extent(-Axis)) : 0; };
  const CUDA_ARRAY3D_DESCRIPTOR Shape{
      FromEnd(1), FromEnd(2), FromEnd(3), channelFormatOf(Format), unsigned(Format.channels), 0};
  std::unique_ptr<texture_state> Texture(new texture_state{Gpu});
  AXLE_CHECKED(Gpu.Api, cuArray3DCreate_v2, &Texture->Texels, &Shape);
  copyToTexels(*Owner->DefaultStream, Rows, Shape, Texture->Texels);

  CUDA_RESOURCE_DESC Resource{};
  Resource.resType = CU_RESOURCE_TYPE_ARRAY;
  Resource.res.array.hArray = Texture->Texels;
  AXLE_CHECKED(Gpu.Api, cuTexObjectCreate, &Texture->Handle, &Resource, &Sampling, nullptr);
  Handle = Texture->Handle;
  return Texture.release();
} catch (const error &Cause) {
  throw within("cannot make a texture of shape " + formatShape(extentsOf(From.elements)), Cause);
}

void destroy_texture(texture_state *Texture) noexcept { delete Texture; }

} // namespace axle::detail
