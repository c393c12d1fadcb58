// LLVM's optimiser and x86 back end, and a linker for what they make.
#pragma once

#include "Processor.h"

#include <mutex>

namespace axlec::cpu {

std::unique_ptr<llvm::Module> newModule(llvm::LLVMContext &Context);

/// Any thread may call.
class Backend {
public:
  explicit Backend(const Processor &Target) : Target(Target) {}

  /// Compiles the module, and links it with the routines that it calls.
  llvm::Expected<format::CpuCode> build(llvm::Module &Code, llvm::ArrayRef<std::string> Entries);

  /// The module's code as text, without those.
  std::string assemblyOf(llvm::Module &Code) const;

  const Processor &Target;

private:
  std::string compile(llvm::Module &Code, bool AsText) const;
  /// An object file, which is empty if there is no such routine.
  llvm::StringRef routine(llvm::StringRef Name);

  std::mutex Lock;
  std::map<std::string, std::string, std::less<>> Routines;
};

} // namespace axlec::cpu
