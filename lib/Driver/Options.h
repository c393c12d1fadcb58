// The command line, sorted by who needs each part of it.
#pragma once

#include "CodeGen/CodeGen.h"

#include <set>

namespace axlec {

enum class Goal : uint8_t {
  Program,
  Object,
  Check,
  Preprocessed,
  Rule,
  IR,
  Plan,
  LLVM,
  Ptx,
  Assembly,
  Cpp,
  Module,
  Help,
  Version
};

/// A file, or a flag whose place among the files matters to the linker.
struct Input {
  enum Role : uint8_t { Cpp, C, LinkerFile, LinkerFlag };
  Role Kind;
  std::string Text;

  bool isSource() const { return Kind == Cpp || Kind == C; }
};

struct DependencyOptions {
  /// Any of -M, -MM, -MD, -MMD, -MP, -MT and -MQ.
  std::vector<std::string> Flags;
  std::string File;
  bool IsWanted = false, HasTarget = false;
};

struct Options {
  Goal Wanted = Goal::Program;
  std::vector<Input> Inputs;
  std::string Output;
  std::string HostCompiler, CudaPath;
  /// Where a build keeps more flags.
  std::string Database, CMakeSettings;
  std::string KernelList; // the file to write that to
  std::string Standard = "-std=c++20";

  std::vector<std::string> ClangFlags;
  /// For the host compiler: when it compiles, and both when it compiles and when it links.
  std::vector<std::string> CompileFlags, HostFlags;
  DependencyOptions Dependencies;

  CodeGenOptions CodeGen;
  bool CheckBounds = false, EmbedCubins = false, WantsCpuCode = true;
  bool Simplify = true, OnlyRequested = false;
  bool RemarkFused = false, RemarkMissed = false;
  /// The names of Axle's warnings that are off.
  std::set<std::string> Silenced;
  bool Verbose = false, NoWarnings = false;
};

/// `Arguments` is without the program's name. They win over the flags of a build that they name,
/// and those over `Defaults`, the text of AXLEC_FLAGS.
llvm::Expected<Options> parseOptions(llvm::ArrayRef<const char *> Arguments,
                                     llvm::StringRef Defaults);

void printHelp(llvm::raw_ostream &Out);

/// The flags that make a compiler write the rule for `Target`, which is built from `Source`.
std::vector<std::string> dependencyFlags(const Options &Given, llvm::StringRef Source,
                                         llvm::StringRef Target);

} // namespace axlec
