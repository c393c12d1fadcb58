// The entry points for textures, and their sampling as CUDA's programming guide describes it.

#include "Driver.h"

#include <axle/half.h>

#include <cmath>
#include <cstring>

using namespace axle::sim;

namespace {

/// 0 for a format that is not simulated.
size_t channelBytes(CUarray_format Format) {
  return Format == CU_AD_FORMAT_FLOAT  ? 4
         : Format == CU_AD_FORMAT_HALF ? 2
                                       : Format == CU_AD_FORMAT_UNSIGNED_INT8;
}

float channelAt(const Texels &Source, size_t Index) {
  const std::byte *At = Source.Bytes->data() + Index * channelBytes(Source.Shape.Format);
  auto Read = [&](auto Value) {
    std::memcpy(static_cast<void *>(&Value), At, sizeof Value);
    return static_cast<float>(Value);
  };
  return Source.Shape.Format == CU_AD_FORMAT_FLOAT  ? Read(0.f)
         : Source.Shape.Format == CU_AD_FORMAT_HALF ? Read(axle::half())
                                                    : Read(uint8_t()) / 255;
}

/// -1 in the border.
int64_t addressed(CUaddress_mode Mode, int64_t Index, int64_t Extent) {
  const int64_t Phase = (Index % (2 * Extent) + 2 * Extent) % (2 * Extent);
  switch (Mode) {
  case CU_TR_ADDRESS_MODE_WRAP:
    return Phase % Extent;
  case CU_TR_ADDRESS_MODE_MIRROR:
    return std::min(Phase, 2 * Extent - 1 - Phase);
  case CU_TR_ADDRESS_MODE_CLAMP:
    return std::clamp<int64_t>(Index, 0, Extent - 1);
  default:
    return Index >= 0 && Index < Extent ? Index : -1;
  }
}

} // namespace

std::optional<std::array<float, 4>> axle::sim::sampleTexture(CUtexObject Handle,
                                                             std::span<const float> Point) {
  const Texture *Found = driver().Textures.find(reinterpret_cast<void *>(Handle));
  const Texels *Source = Found ? driver().Arrays.find(Found->Source) : nullptr;
  if (!Source || Point.size() != 1U + (Source->Shape.Height > 0) + (Source->Shape.Depth > 0))
    return std::nullopt;
  const CUDA_TEXTURE_DESC &How = Found->Sampling;
  const bool IsLinear = How.filterMode == CU_TR_FILTER_MODE_LINEAR;
  const size_t Extents[] = {Source->Shape.Width, std::max<size_t>(Source->Shape.Height, 1),
                            Source->Shape.Depth};
  const float InFirstRow[] = {Point[0], 0}; // as an H100 samples a line
  if (Point.size() == 1)
    Point = InFirstRow;
  std::array<float, 4> Sum{};
  for (unsigned Corner = 0; Corner < (IsLinear ? 1U << Point.size() : 1); ++Corner) {
    float Weight = 1;
    bool IsInside = true;
    int64_t Index = 0;
    for (size_t Axis = Point.size(); Axis-- > 0;) {
      const auto Extent = int64_t(Extents[Axis]);
      const float Place =
          Point[Axis] * float(How.flags & CU_TRSF_NORMALIZED_COORDINATES ? Extent : 1) -
          (IsLinear ? 0.5f : 0);
      const float Fraction = Place - std::floor(Place);
      const bool IsUpper = Corner >> Axis & 1;
      Weight *= !IsLinear ? 1 : IsUpper ? Fraction : 1 - Fraction;
      const int64_t Own =
          addressed(How.addressMode[Axis], int64_t(std::floor(Place)) + IsUpper, Extent);
      IsInside &= Own >= 0;
      Index = Index * Extent + Own;
    }
    const unsigned Channels = Source->Shape.NumChannels;
    for (unsigned C = 0; C < Channels; ++C)
      Sum[C] += Weight * (IsInside ? channelAt(*Source, Index * Channels + C) : How.borderColor[C]);
  }
  return Sum;
}

CUresult cuArray3DCreate_v2(CUarray *Handle, const CUDA_ARRAY3D_DESCRIPTOR *Shape) {
  return callInContext(__func__, [&](Context &) {
    const size_t Bytes = Shape->Width * std::max<size_t>(Shape->Height, 1) *
                         std::max<size_t>(Shape->Depth, 1) * Shape->NumChannels *
                         channelBytes(Shape->Format);
    return Bytes == 0
               ? CUDA_ERROR_INVALID_VALUE
               : give(Handle, driver().Arrays.add(
                                  {*Shape, std::make_shared<std::vector<std::byte>>(Bytes)}));
  });
}

CUresult cuArrayDestroy(CUarray Handle) {
  return callInContext(__func__, [&](Context &) { return driver().Arrays.remove(Handle); });
}

/// Only from rows without gaps on the device to a whole array.
CUresult cuMemcpy3DAsync_v2(const CUDA_MEMCPY3D *Copy, CUstream Stream) {
  return callOutsideCapture(__func__, Stream, [&](Context &Current, Queue &Target) {
    const Texels *To = driver().Arrays.find(Copy->dstArray);
    if (!To || Copy->srcMemoryType != CU_MEMORYTYPE_DEVICE ||
        Copy->dstMemoryType != CU_MEMORYTYPE_ARRAY || Copy->srcPitch != Copy->WidthInBytes ||
        Copy->srcHeight != Copy->Height ||
        Copy->WidthInBytes * Copy->Height * Copy->Depth != To->Bytes->size())
      return CUDA_ERROR_INVALID_VALUE;
    Current.Work.enqueue(Target, [From = Copy->srcDevice, Bytes = To->Bytes] {
      const Allocation *Source = driver().Memory.find(From, Bytes->size());
      if (!Source || !Source->Bytes)
        return CUDA_ERROR_ILLEGAL_ADDRESS;
      std::copy_n(Source->at(From), Bytes->size(), Bytes->begin());
      return CUDA_SUCCESS;
    });
    return CUDA_SUCCESS;
  });
}

CUresult cuTexObjectCreate(CUtexObject *Handle, const CUDA_RESOURCE_DESC *Resource,
                           const CUDA_TEXTURE_DESC *Sampling, const CUDA_RESOURCE_VIEW_DESC *) {
  return callInContext(__func__, [&](Context &) {
    if (Resource->resType != CU_RESOURCE_TYPE_ARRAY ||
        !driver().Arrays.find(Resource->res.array.hArray))
      return CUDA_ERROR_INVALID_VALUE;
    return give(Handle, reinterpret_cast<uintptr_t>(
                            driver().Textures.add({Resource->res.array.hArray, *Sampling})));
  });
}

CUresult cuTexObjectDestroy(CUtexObject Handle) {
  return callInContext(__func__, [&](Context &) {
    return driver().Textures.remove(reinterpret_cast<void *>(Handle));
  });
}
