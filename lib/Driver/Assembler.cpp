#include "Assembler.h"

#include "TemporaryFile.h"

#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/ThreadPool.h"

using namespace llvm;

namespace axlec {
namespace {

struct Job {
  const axle::format::Image &Kernel;
  axle::format::Variant &Code;
  size_t Target; // among the kernel's
  std::string Problem{};

  std::string arch() const {
    const std::string Name = "sm_" + std::to_string(Kernel.Targets[Target]);
    return StringRef(Code.Ptx[Target]).contains(".target " + Name + "a") ? Name + "a" : Name;
  }
};

std::string contentsOf(const TemporaryFile &File) {
  return expectedToOptional(File.read()).value_or("");
}

Error assemble(Job &Work, StringRef Ptxas) {
  std::unique_ptr<TemporaryFile> Ptx, Cubin, Log;
  for (auto [File, Suffix] : {std::pair{&Ptx, "ptx"}, {&Cubin, "cubin"}, {&Log, "log"}})
    if (Error NoFile = TemporaryFile::create(Suffix).moveInto(*File))
      return NoFile;
  if (Error Failure = Ptx->write(Work.Code.Ptx[Work.Target]))
    return Failure;

  // Read from standard input, the PTX leaves no temporary name in the cubin or in messages.
  const std::string Arch = Work.arch();
  SmallVector<StringRef> Words{Ptxas, "-arch", Arch, "-o", Cubin->path(), "-"};
  if (Work.Kernel.HasLineInfo)
    Words.push_back("-lineinfo");
  std::string Why;
  const int Status = sys::ExecuteAndWait(
      Ptxas, Words, std::nullopt, {StringRef(Ptx->path()), Log->path(), Log->path()}, 0, 0, &Why);
  std::string Bytes = contentsOf(*Cubin);
  if (Status == 0 && StringRef(Bytes).starts_with(ELF::ElfMagic)) {
    Work.Code.Cubins[Work.Target] = std::move(Bytes);
    return Error::success();
  }
  if (Status >= 0)
    Why = Status ? "its exit status is " + std::to_string(Status) : "it wrote no cubin";
  return createStringError(StringRef(Why + "\n" + contentsOf(*Log)).rtrim());
}

} // namespace

Error addCubins(MutableArrayRef<axle::format::Image> Images, StringRef Ptxas) {
  std::vector<Job> Jobs;
  for (axle::format::Image &Kernel : Images)
    for (axle::format::Stage &Stage : Kernel.Stages)
      for (axle::format::Variant &Code : Stage.Variants)
        for (size_t Target = 0; Target < Kernel.Targets.size(); ++Target)
          Jobs.push_back({Kernel, Code, Target});

  // Jobs are taken in order and each one taken is finished, so timing cannot change the error.
  std::atomic<size_t> Next = 0;
  DefaultThreadPool Pool;
  for (size_t Worker = 0; Worker < std::min<size_t>(Pool.getMaxConcurrency(), Jobs.size());
       ++Worker)
    Pool.async([&] {
      for (size_t Index = Next++; Index < Jobs.size(); Index = Next++)
        if (Error Failure = assemble(Jobs[Index], Ptxas)) {
          Jobs[Index].Problem = toString(std::move(Failure));
          Next = Jobs.size();
        }
    });
  Pool.wait();

  for (const Job &Done : Jobs)
    if (!Done.Problem.empty())
      return createStringError(formatv(
          "'{0}' cannot assemble kernel '{1}' ({2}:{3}) for {4}: {5}\n  name another toolkit with "
          "--cuda-path=, or leave out --cubin",
          Ptxas, Done.Kernel.Name, Done.Kernel.Where.File, Done.Kernel.Where.Line, Done.arch(),
          Done.Problem));
  return Error::success();
}

} // namespace axlec
