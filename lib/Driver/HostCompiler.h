// Runs the user's C++ compiler.
#pragma once

#include "Installation.h"
#include "Options.h"

namespace axlec {

class HostCompiler {
public:
  static llvm::Expected<HostCompiler> find(const Options &Given, const Installation &Files);

  /// Compiles the source, followed by `Bindings`. A dependency rule is written for `Target`.
  llvm::Error compile(const Input &Source, llvm::StringRef Bindings, llvm::StringRef Object,
                      llvm::StringRef Target) const;

  /// The source's Makefile rule.
  llvm::Expected<std::string> rule(const Input &Source) const;

  /// A dependency rule is written for `Target`.
  llvm::Expected<std::string> preprocess(const Input &Source, llvm::StringRef Target) const;

  /// Adds the runtime after `Inputs`.
  llvm::Error link(llvm::ArrayRef<std::string> Inputs, llvm::StringRef Output) const;

private:
  HostCompiler(const Options &Given, const Installation &Files, std::vector<std::string> Command)
      : Given(Given), Files(Files), Command(std::move(Command)) {}

  /// Those that decide what the source means.
  llvm::Expected<std::vector<std::string>> flagsFor(const Input &Source) const;

  /// What the compiler writes to the file after `OutputFlag`.
  llvm::Expected<std::string> outputOf(const Input &Source, llvm::ArrayRef<std::string> Flags,
                                       llvm::StringRef OutputFlag) const;

  llvm::Error run(llvm::ArrayRef<std::string> Arguments,
                  std::optional<llvm::StringRef> StandardInput = {}) const;

  const Options &Given;
  const Installation &Files;
  std::vector<std::string> Command;
};

} // namespace axlec
