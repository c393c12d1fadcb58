#include "MachineCode.h"

#include "Blocks.h"
#include "Choice/ByProgram.h"
#include "Cores.h"
#include "Memory/Strides.h"
#include "Sort.h"

#include <axle/error.h>

#include <cerrno>
#include <cstring>
#include <dlfcn.h>
#include <sys/mman.h>
#include <system_error>

namespace axle::runtime {
namespace {

void reportFault(std::int32_t Site, std::int64_t A, std::int64_t B) { Blocks::stop({Site, A, B}); }
void reportTrap() { Blocks::stop({}); }

template <typename Function> std::uint64_t addressOfCode(Function *Start) {
  return reinterpret_cast<std::uintptr_t>(Start);
}

std::uint64_t resolve(const std::string &Symbol) {
  using namespace format::service;
  const std::pair<std::string_view, std::uint64_t> Services[] = {
      {Fault, addressOfCode(reportFault)},
      {Trap, addressOfCode(reportTrap)},
      {AwaitTurn, addressOfCode(Blocks::awaitTurn)},
      {EndTurn, addressOfCode(Blocks::endTurn)},
      {Sort, addressOfCode(sortNumbers)},
      {SortBy, addressOfCode(sortElements)}};
  for (const auto &[Name, Address] : Services)
    if (Name == Symbol)
      return Address;

  // Opening them here keeps them off every program's link line.
  const bool IsVector = Symbol.starts_with("_ZGV");
  void *Library = dlopen(IsVector ? "libmvec.so.1" : "libm.so.6", RTLD_LAZY);
  void *Found = Library ? dlsym(Library, Symbol.c_str()) : nullptr;
  if (!Found && !IsVector)
    throw error(errc::load, "its code for the CPU needs '" + Symbol + "', which is not here");
  return addressOf(Found);
}

[[noreturn]] void throwRefusal() {
  throw error(errc::load, "the system does not let its code for the CPU run: " +
                              std::generic_category().message(errno));
}

} // namespace

const format::CpuCode *MachineCode::bestOf(const format::Image &Plan) {
  static const std::optional<format::InstructionSet> Own = instructionSet();
  for (const format::CpuCode &Code : Plan.CpuCodes | std::views::reverse)
    if (Code.Needs <= Own)
      return &Code;
  return nullptr;
}

void MachineCode::Unmapper::operator()(char *Start) const { munmap(Start, Bytes); }

MachineCode::MachineCode(const format::Image &Plan, const format::CpuCode &Code)
    : Code(Code), Plan(Plan) {
  const std::size_t Bytes = std::max<std::size_t>(Code.Bytes.size(), 1);
  void *Start = mmap(nullptr, Bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (Start == MAP_FAILED)
    throwRefusal();
  Pages = {static_cast<char *>(Start), {Bytes}};
  Code.Bytes.copy(Pages.get(), Bytes);
  for (const auto &[Offset, Symbol] : Code.Fixups) {
    std::uint64_t Word = 0;
    std::memcpy(&Word, Pages.get() + Offset, sizeof Word);
    Word += Symbol.empty() ? addressOf(Start) : resolve(Symbol);
    std::memcpy(Pages.get() + Offset, &Word, sizeof Word);
  }
  if (mprotect(Start, Bytes, PROT_READ | PROT_EXEC) != 0)
    throwRefusal();

  std::size_t Entries = 0;
  for (const format::Stage &Stage : Plan.CpuStages) {
    Choosers.push_back(chooserBy(Stage.Program));
    FirstEntries.push_back(Entries);
    Entries += Stage.Variants.size();
  }
}

MachineCode::Choice MachineCode::choose(std::size_t Stage, const LaunchFacts &Facts,
                                        std::span<std::uint64_t> Words) const {
  const StageCall Call = Choosers[Stage]->choose(Plan.CpuStages[Stage], Facts, Words);
  return {Call, reinterpret_cast<format::BlockFunction>(
                    Pages.get() + Code.Entries[FirstEntries[Stage] + Call.Variant])};
}

} // namespace axle::runtime
