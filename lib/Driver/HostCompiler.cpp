#include "HostCompiler.h"

#include "Compile.h"
#include "EmitCpp.h"
#include "TemporaryFile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace axlec {
namespace {

/// A path may hold spaces, and so may a command such as "ccache g++".
Expected<std::vector<std::string>> resolve(StringRef Command) {
  SmallVector<StringRef> Words;
  if (sys::fs::can_execute(Command))
    Words.push_back(Command);
  else
    SplitString(Command, Words);
  const ErrorOr<std::string> Program =
      sys::findProgramByName(Words.empty() ? "c++" : Words.front());
  if (!Program || !sys::fs::can_execute(*Program))
    return createStringError("cannot find the host compiler '" + Command +
                             "'; name one with --host-compiler= or CXX");
  std::vector<std::string> Resolved{*Program};
  if (!Words.empty())
    Resolved.insert(Resolved.end(), Words.begin() + 1, Words.end());
  return Resolved;
}

} // namespace

Expected<HostCompiler> HostCompiler::find(const Options &Given, const Installation &Files) {
  StringRef Name = Given.HostCompiler;
  if (Name.empty())
    Name = std::getenv("CXX");
  Expected<std::vector<std::string>> Command = resolve(Name.empty() ? "c++" : Name);
  // `make CXX=axlec` exports CXX.
  auto IsAxlec = [&](StringRef Word) {
    const ErrorOr<std::string> Program = sys::findProgramByName(Word);
    return Program && sys::fs::equivalent(*Program, Files.program());
  };
  if (Command && any_of(*Command, IsAxlec))
    Command = resolve("c++");
  if (!Command)
    return Command.takeError();
  return HostCompiler(Given, Files, std::move(*Command));
}

Expected<std::vector<std::string>> HostCompiler::flagsFor(const Input &Source) const {
  Expected<std::string> Headers = Files.includeDirectory();
  if (!Headers)
    return Headers.takeError();
  std::vector<std::string> Flags = {"-I", *Headers};
  if (Source.Kind == Input::Cpp)
    Flags.push_back(Given.Standard);
  append_range(Flags, Given.CompileFlags);
  Flags.insert(Flags.end(), {"-x", Source.Kind == Input::Cpp ? "c++" : "c"});
  return Flags;
}

Error HostCompiler::appendRule(const Input &Source, std::string &Rules) const {
  std::vector<std::string> Arguments;
  if (Error Missing = flagsFor(Source).moveInto(Arguments))
    return Missing;
  auto File = TemporaryFile::create("d");
  if (!File)
    return File.takeError();
  append_range(Arguments, Given.Dependencies.Flags);
  Arguments.insert(Arguments.end(), {"-MF", (*File)->path(), Source.Text});
  if (Error Failure = run(Arguments))
    return Failure;
  const auto Rule = MemoryBuffer::getFile((*File)->path());
  if (!Rule)
    return createFileError((*File)->path(), Rule.getError());
  Rules += (*Rule)->getBuffer();
  return Error::success();
}

Error HostCompiler::compile(const Input &Source, StringRef Bindings, StringRef Object,
                            StringRef Target) const {
  std::vector<std::string> Arguments;
  if (Error Missing = flagsFor(Source).moveInto(Arguments))
    return Missing;
  Arguments.insert(Arguments.begin(), {"-c", "-o", Object.str()});
  append_range(Arguments, dependencyFlags(Given, Source.Text, Target));
  if (Bindings.empty()) {
    Arguments.push_back(Source.Text);
    return run(Arguments);
  }

  // g++'s -include takes even the paths that a directive cannot.
  std::string Text =
      expectedToOptional(includeDirective(Source.Text, /*Absolute=*/false)).value_or("");
  if (Text.empty())
    Arguments.insert(Arguments.end(), {"-include", Source.Text});
  Text += Bindings;

  // Read from standard input, the bindings leave no temporary name in the object or in its rule.
  auto File = TemporaryFile::create("cpp");
  if (!File)
    return File.takeError();
  if (const std::error_code Failure = sys::writeFileWithEncoding((*File)->path(), Text))
    return createFileError((*File)->path(), Failure);
  Arguments.emplace_back("-");
  return run(Arguments, (*File)->path());
}

Error HostCompiler::link(ArrayRef<std::string> Inputs, StringRef Output) const {
  Expected<std::string> Runtime = Files.runtimeLibrary();
  if (!Runtime)
    return Runtime.takeError();
  std::vector<std::string> Arguments = Inputs;
  Arguments.insert(Arguments.end(), {*Runtime, "-ldl", "-pthread", "-o", Output.str()});
  return run(Arguments);
}

Error HostCompiler::run(ArrayRef<std::string> Arguments,
                        std::optional<StringRef> StandardInput) const {
  SmallVector<StringRef> Words(Command.begin(), Command.end());
  append_range(Words, Given.HostFlags);
  append_range(Words, Arguments);
  if (Given.Verbose) {
    interleave(Words, errs(), [](StringRef Word) { sys::printArg(errs(), Word, false); }, " ");
    errs() << '\n';
  }
  std::string Why;
  const int Status = sys::ExecuteAndWait(Words.front(), Words, std::nullopt,
                                         {StandardInput, std::nullopt, std::nullopt}, 0, 0, &Why);
  if (Status < 0)
    return createStringError("the host compiler '" + Words.front() + "' failed: " + Why);
  return Status == 0 ? Error::success() : make_error<AlreadyReported>();
}

} // namespace axlec
