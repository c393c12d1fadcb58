// Runs the user's C++ compiler.
#pragma once

#include "Installation.h"
#include "Options.h"

namespace axlec {

/// A file that lasts as long as this object, and does not outlast a fatal signal.
class TemporaryFile {
public:
  static llvm::Expected<std::unique_ptr<TemporaryFile>> create(llvm::StringRef Suffix);
  TemporaryFile(const TemporaryFile &) = delete;
  ~TemporaryFile();

  const std::string &path() const { return Path; }

private:
  explicit TemporaryFile(llvm::StringRef Path);
  std::string Path;
};

class HostCompiler {
public:
  static llvm::Expected<HostCompiler> find(const Options &Given, const Installation &Files);

  /// Compiles the source, followed by `Bindings`. A dependency rule is written for `Target`.
  llvm::Error compile(const Input &Source, llvm::StringRef Bindings, llvm::StringRef Object,
                      llvm::StringRef Target) const;

  /// Adds the runtime after `Inputs`.
  llvm::Error link(llvm::ArrayRef<std::string> Inputs, llvm::StringRef Output) const;

private:
  HostCompiler(const Options &Given, const Installation &Files, std::vector<std::string> Command)
      : Given(Given), Files(Files), Command(std::move(Command)) {}

  llvm::Error run(llvm::ArrayRef<std::string> Arguments,
                  std::optional<llvm::StringRef> StandardInput = {}) const;

  const Options &Given;
  const Installation &Files;
  std::vector<std::string> Command;
};

} // namespace axlec
