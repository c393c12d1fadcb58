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

  /// Adds the source's Makefile rule to `Rules`, and compiles nothing.
  llvm::Error appendRule(const Input &Source, std::string &Rules) const;

  /// Adds the runtime after `Inputs`.
  llvm::Error link(llvm::ArrayRef<std::string> Inputs, llvm::StringRef Output) const;

private:
  HostCompiler(const Options &Given, const Installation &Files, std::vector<std::string> Command)
      : Given(Given), Files(Files), Command(std::move(Command)) {}

  /// Those that decide what the source means.
  llvm::Expected<std::vector<std::string>> flagsFor(const Input &Source) const;

  llvm::Error run(llvm::ArrayRef<std::string> Arguments,
                  std::optional<llvm::StringRef> StandardInput = {}) const;

  const Options &Given;
  const Installation &Files;
  std::vector<std::string> Command;
};

} // namespace axlec
