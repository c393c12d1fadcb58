#include "ForeignModule.h"

#include "Errors/Faults.h"
#include "Memory/Strides.h"
#include "Profile/Profile.h"

struct axle::detail::grid_access {
  explicit grid_access(const grid &Shape)
      : Blocks(Shape.blocks_), Threads(Shape.threads_), SharedBytes(Shape.shared_bytes_),
        IsComputed(Shape.computed_) {}

  grid::extents Blocks, Threads;
  std::size_t SharedBytes;
  bool IsComputed;
};

namespace axle::runtime {
namespace {

std::optional<std::vector<std::size_t>> parametersOf(const CudaApi &Api, CUfunction Function) {
  if (!Api.cuFuncGetParamInfo)
    return std::nullopt;
  // The only way to learn their number is to ask for one too many.
  for (std::vector<std::size_t> Sizes;;) {
    std::size_t Offset = 0, Bytes = 0;
    const CUresult Result = Api.cuFuncGetParamInfo(Function, Sizes.size(), &Offset, &Bytes);
    if (Result == CUDA_ERROR_INVALID_VALUE)
      return Sizes;
    if (Result == CUDA_ERROR_NOT_SUPPORTED || Result == CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER)
      return std::nullopt;
    Api.check(Result, "cuFuncGetParamInfo");
    Sizes.push_back(Bytes);
  }
}

void checkEntryArguments(const std::optional<std::vector<std::size_t>> &Wanted,
                         TaggedArguments Given) {
  if (Wanted && Wanted->size() != Given.size())
    throw error(errc::argument, "it takes " + std::to_string(Wanted->size()) + " arguments, not " +
                                    std::to_string(Given.size()));
  for (std::size_t I = 0; I < Given.size(); ++I) {
    const auto &[Array, Value, Alignment, WholeRows] = Given[I].passed;
    auto Refuse = [&](const std::string &Why) {
      throw error(errc::argument, "argument " + std::to_string(I + 1) + " " + Why);
    };
    if (!Value && Array.on_host)
      Refuse("is on the host, and only the code knows whether to copy it back; pass an array");
    if (!Value && !isRowMajor(Array.elements))
      Refuse("is not row-major, but only its address is passed; to pass that anyway, use data()");
    const bool IsPointer = !Value || Given[I].is_pointer;
    const std::size_t Bytes = IsPointer ? sizeof(void *) : Given[I].value_type.size;
    if (Wanted && (*Wanted)[I] != Bytes)
      Refuse("must have " + std::to_string((*Wanted)[I]) + " bytes, not the " +
             std::to_string(Bytes) + " of this " +
             (IsPointer ? "pointer" : nameOfType(Given[I].value_type)));
  }
}

/// CUDA's limits, apart from that of a grid along x, are the same on every GPU.
void checkExtents(const char *What, grid::extents Given, index_t Least, grid::extents Most) {
  const index_t Counts[] = {Given.x, Given.y, Given.z}, Limits[] = {Most.x, Most.y, Most.z};
  for (int Axis = 0; Axis < 3; ++Axis) {
    if (Counts[Axis] < Least)
      throw error(errc::argument, "cannot launch " + formatShape(Counts) + " " + What);
    if (Counts[Axis] > Limits[Axis])
      throw error(errc::out_of_resources, "the launch needs " + formatShape(Counts) + " " + What +
                                              ", and this GPU allows " + formatShape(Limits));
  }
}

} // namespace

ForeignModule::~ForeignModule() {
  for (const auto &[Gpu, Code] : Loaded)
    cleanUp(*Gpu, [Gpu = Gpu, Module = Code.Module] { Gpu->Api.cuModuleUnload(Module); });
}

void ForeignModule::preload(const Device &Gpu) {
  std::lock_guard Guard(Lock);
  loadOn(Gpu);
}

ForeignModule::OnDevice &ForeignModule::loadOn(const Device &Gpu) {
  auto Found = Loaded.find(&Gpu);
  if (Found != Loaded.end())
    return Found->second;
  try {
    return Loaded.emplace(&Gpu, OnDevice{File.load(Gpu)}).first->second;
  } catch (const error &Cause) {
    throw within("cannot load " + Path, Cause);
  }
}

ForeignModule::Entry &ForeignModule::entry(const Device &Gpu, std::string_view Wanted) {
  std::lock_guard Guard(Lock);
  OnDevice &Code = loadOn(Gpu);
  if (const auto Found = Code.Entries.find(Wanted); Found != Code.Entries.end())
    return Found->second;

  const std::string Name(Wanted);
  CUfunction Function = nullptr;
  const CUresult Result = Gpu.Api.cuModuleGetFunction(&Function, Code.Module, Name.c_str());
  if (Result == CUDA_ERROR_NOT_FOUND)
    throw error(errc::argument, Path + " has no entry '" + Name +
                                    "'; without extern \"C\", an entry has a mangled name");
  const Origin &Source = Origin::of(Name, "entry '" + Name + "' (" + Path + ")");
  return Source.blaming([&]() -> Entry & {
    Gpu.Api.check(Result, "cuModuleGetFunction");
    Entry Fresh{Source, {Gpu, Function}, parametersOf(Gpu.Api, Function)};
    return Code.Entries.emplace(Name, std::move(Fresh)).first->second;
  });
}

ForeignModule::Geometry ForeignModule::settle(Entry &Callee, const grid &Shape) {
  auto [Blocks, Threads, SharedBytes, IsComputed] = detail::grid_access(Shape);
  const Device &Gpu = Callee.Limits.Gpu;
  std::lock_guard Guard(Lock);
  if (IsComputed) {
    if (Blocks.x < 0)
      throw error(errc::argument, "cannot launch over " + std::to_string(Blocks.x) + " elements");
    Callee.Limits.admit({1, SharedBytes});
    int &Best = Callee.BestThreads[SharedBytes];
    if (int BlocksToFill = 0; Best == 0)
      AXLE_CHECKED(Gpu.Api, cuOccupancyMaxPotentialBlockSize, &BlocksToFill, &Best,
                   Callee.Limits.Function, nullptr, SharedBytes, 0);
    Threads.x = std::max(Best, 1);
    Blocks.x = Blocks.x / Threads.x + (Blocks.x % Threads.x != 0);
  }
  checkExtents("blocks", Blocks, 0, {Gpu.MaxBlocks, 65535, 65535});
  checkExtents("threads", Threads, 1, {1024, 1024, 64});
  const BlockShape Block{static_cast<std::uint64_t>(Threads.x * Threads.y * Threads.z),
                         SharedBytes};
  Callee.Limits.admit(Block);
  return {Blocks, Threads, Block};
}

void ForeignModule::launch(Stream &Queue, std::string_view Name, const grid &Shape,
                           TaggedArguments Given) {
  const Device &Gpu = Queue.Gpu;
  Entry &Callee = entry(Gpu, Name);
  const NvtxRange Range(Callee.Source);
  Callee.Source.blaming([&] {
    checkEntryArguments(Callee.ParameterBytes, Given);
    const auto [Blocks, Threads, Block] = settle(Callee, Shape);
    if (Blocks.x == 0 || Blocks.y == 0 || Blocks.z == 0)
      return;

    std::vector<void *> Parameters;
    std::uint64_t Bytes = 0;
    for (const detail::tagged_argument &One : Given) {
      const auto &[Array, Value, Alignment, WholeRows] = One.passed;
      Parameters.push_back(
          const_cast<void *>(Value ? Value : static_cast<const void *>(&Array.elements.data)));
      if (!Value) {
        Queue.use(Array.elements, One.writable);
        Bytes += rangeOf(Array.elements).size();
      }
    }
    const ProfileScope Timed(&Queue, Callee.Source, [&] { return Bytes; });
    if (const CUresult Result = Gpu.Api.cuLaunchKernel(
            Callee.Limits.Function, Blocks.x, Blocks.y, Blocks.z, Threads.x, Threads.y, Threads.z,
            Block.SharedBytes, Queue.Handle, Parameters.data(), nullptr))
      failLaunch(Gpu, Result, Callee.Limits.Function, Block);
    ++Queue.Grids;
    Queue.noteLaunch(Callee.Source);
  });
}

} // namespace axle::runtime
