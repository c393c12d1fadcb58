// Loading and reflection.

#include "Module.h"

#include "Errors/Faults.h"
#include "Files/File.h"
#include "Format/ModuleFile.h"
#include "Launch/Images.h"
#include "Status.h"

#include <algorithm>

using namespace axle::runtime;

namespace axle::runtime {

static_assert(static_cast<int>(format::TypeCode::Pointer) == axle_type_pointer);
static_assert(static_cast<int>(format::Access::inout) == axle_inout);
static_assert(detail::max_rank == axle_max_rank);

ReflectedKernel::ReflectedKernel(ReflectedModule &Owner, Runnable Decoded)
    : axle_kernel(), Owner(Owner), Code(std::move(Decoded)),
      Signature(format::signatureOf(Code.Plan)) {
  for (const format::Parameter &P : Code.Plan.Parameters)
    Parameters.push_back({P.Name.c_str(), reflect(P.Element), static_cast<axle_access>(P.Use),
                          static_cast<int>(P.Rank)});
  for (std::uint32_t I = 0; I < Code.Plan.Results.size(); ++I)
    Results.push_back(reflectResult(I));
  static_cast<axle_kernel &>(*this) = {Code.Plan.Name.c_str(), Signature.c_str(), Parameters.size(),
                                       Parameters.data(),      Results.size(),    Results.data()};
}

axle_type ReflectedKernel::reflect(const format::Type &Type) {
  std::vector<axle_field> &Fields = FieldLists.emplace_back();
  for (const format::Field &F : Type.Fields)
    Fields.push_back({F.Name.c_str(), reflect(F.Element), F.Offset, F.Extents.size(),
                      F.Extents.data(), F.Bits, F.FirstBit});
  return {Type.Spelling.c_str(),
          static_cast<axle_type_code>(Type.Code),
          Type.Bytes,
          Type.Alignment,
          Fields.size(),
          Fields.data()};
}

axle_result ReflectedKernel::reflectResult(std::uint32_t Index) {
  const format::Image &Plan = Code.Plan;
  const format::ReturnValue &R = Plan.Results[Index];
  axle_result Out{reflect(R.Element), R.IsArray, false, static_cast<int>(R.Rank), {}, {}};
  std::ranges::fill(Out.like_parameter, axle_unknown);
  std::ranges::fill(Out.like_axis, axle_unknown);
  for (const format::Buffer &B : Plan.Buffers) {
    if (B.Kind != format::BufferKind::ArrayResult || B.Index != Index)
      continue;
    Out.may_end_early = B.MayEndEarly;
    for (std::size_t Axis = 0; !B.MayEndEarly && Axis < B.Extents.size(); ++Axis)
      if (const format::Size &Extent = Plan.Sizes[B.Extents[Axis]];
          Extent.Op == format::SizeOp::Extent && Extent.A < std::ssize(Plan.Parameters)) {
        Out.like_parameter[Axis] = static_cast<int>(Extent.A);
        Out.like_axis[Axis] = static_cast<int>(Extent.B);
      }
  }
  return Out;
}

ReflectedModule::~ReflectedModule() {
  for (Device *Gpu : Gpus)
    cleanUp(*Gpu, [&] { Gpu->waitUntilIdle(); });
}

void ReflectedModule::noteUse(Device &Gpu) {
  std::lock_guard Guard(Lock);
  if (std::ranges::find(Gpus, &Gpu) == Gpus.end())
    Gpus.push_back(&Gpu);
}

template <typename Reader>
static axle_status loadReflected(axle_module **Loaded, const std::string &What, Reader Read) {
  return statusOf([&] {
    notNull(Loaded, "loaded") = nullptr;
    const auto File = std::make_shared<ReflectedModule>();
    try {
      const std::string Bytes = Read();
      if (!format::looksLikeModule(Bytes))
        throw error(errc::load, "it is not from axlec --emit=module");
      for (Runnable &Code : readModule(Bytes))
        File->Kernels.emplace_back(*File, std::move(Code));
    } catch (const error &Cause) {
      throw within("cannot load " + What, Cause);
    }
    *Loaded = new axle_module{*File, {File, &File->Users}};
    File->Self = (*Loaded)->Users;
  });
}

} // namespace axle::runtime

const char *axle_message() { return LastMessage.c_str(); }

axle_status axle_load(const char *Path, axle_module **Loaded) {
  return loadReflected(Loaded, Path ? Path : "a module",
                       [&] { return readFile(&notNull(Path, "path")); });
}

axle_status axle_load_bytes(const void *Bytes, size_t Size, axle_module **Loaded) {
  return loadReflected(Loaded, "a module", [&] {
    return std::string(&notNull(static_cast<const char *>(Bytes), "bytes"), Size);
  });
}

void axle_unload(axle_module *Loaded) { delete Loaded; }

const axle_kernel *axle_kernel_at(const axle_module *Loaded, size_t Index) {
  return Loaded && Index < Loaded->File.Kernels.size() ? &Loaded->File.Kernels[Index] : nullptr;
}
