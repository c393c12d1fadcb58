#include "CompilerPool.h"
#include "IR/Limits.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/ProgramStack.h"

using namespace llvm;

namespace axlec {
namespace {

/// Both bound the memory: a build may run many compilers at once, and large kernels go one by one.
constexpr unsigned MostThreads = 8, LargeInstructions = 20000;

ThreadPoolStrategy fewThreads() {
  ThreadPoolStrategy Strategy = hardware_concurrency(MostThreads);
  Strategy.Limit = true;
  return Strategy;
}

} // namespace

std::string bitcodeOf(const llvm::Module &Code, bool KeepsOrderOfUses) {
  std::string Bitcode;
  raw_string_ostream Out(Bitcode);
  WriteBitcodeToFile(Code, Out, KeepsOrderOfUses);
  return Bitcode;
}

Error verifyGenerated(const llvm::Module &Code) {
  std::string Problem;
  raw_string_ostream Out(Problem);
  return verifyModule(Code, &Out)
             ? createStringError("a skeleton wrote invalid LLVM IR: " + Problem)
             : Error::success();
}

CompilerPool::CompilerPool() : Threads(fewThreads()) {}

void CompilerPool::start(const llvm::Module &Code, size_t Kernel, Compiler Compile) {
  Job &Work = Jobs.emplace_back(Job{Kernel, "", std::move(Compile)});
  if (Work.Problem = toString(verifyGenerated(Code)); !Work.Problem.empty())
    return;
  Work.Bitcode = bitcodeOf(Code, true);
  const auto Done = Threads.async([&Work] {
    runOnNewStack(limits::StackBytes, [&] { Work.Problem = toString(compile(Work)); });
  });
  if (Code.getInstructionCount() > LargeInstructions)
    Done.wait();
}

Error CompilerPool::compile(Job &Work) {
  LLVMContext Context;
  Context.setDiscardValueNames(true);
  std::unique_ptr<llvm::Module> Code;
  const std::string Bitcode = std::move(Work.Bitcode);
  if (Error Invalid = parseBitcodeFile({Bitcode, "axle"}, Context).moveInto(Code))
    return Invalid;
  return Work.Compile(*Code);
}

std::optional<CodeGenFailure> CompilerPool::finish() {
  Threads.wait();
  for (const Job &Done : Jobs)
    if (!Done.Problem.empty())
      return CodeGenFailure{Done.Kernel, Done.Problem};
  return std::nullopt;
}

} // namespace axlec
