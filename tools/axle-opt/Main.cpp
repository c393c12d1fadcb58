// Runs passes over textual array IR, in the order of their flags, and prints the result.
#include "Plan/Plan.h"
#include "Transforms/Passes.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

int main(int Count, char **Arguments) {
  InitLLVM Init(Count, Arguments);
  cl::OptionCategory Own("axle-opt options");
  cl::opt<std::string> Input(cl::Positional, cl::desc("<array IR>"), cl::init("-"), cl::cat(Own));
  cl::list<const axlec::Pass *> Chosen(cl::desc("Passes:"), cl::cat(Own));
  for (const axlec::Pass &P : axlec::allPasses())
    Chosen.getParser().addLiteralOption(P.Name, &P, P.Summary);
  cl::opt<bool> PrintsPlan("plan", cl::desc("Run all passes, fuse, and print the plan"),
                           cl::cat(Own));
  cl::HideUnrelatedOptions(Own);
  cl::ParseCommandLineOptions(Count, Arguments, "Axle's array IR optimiser\n");

  ExitOnError Check("axle-opt: error: ");
  auto Text = MemoryBuffer::getFileOrSTDIN(Input);
  if (!Text)
    Check(createFileError(Input, Text.getError()));
  LLVMContext Context;
  axlec::Module Program = Check(axlec::parse(**Text, Context));
  Check(axlec::verify(Program));
  for (const axlec::Pass *P : Chosen)
    Check(axlec::runPass(*P, Program));
  if (!PrintsPlan) {
    axlec::print(Program, outs());
    return 0;
  }
  Check(axlec::optimize(Program));
  for (const axlec::Kernel &K : Program.Kernels)
    axlec::print(Check(axlec::planKernel(K)), outs());
}
