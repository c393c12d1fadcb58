#include "HostCompiler.h"

#include "Compile.h"
#include "EmitCpp.h"
#include "HostCommand.h"
#include "TemporaryFile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace axlec {

Expected<HostCompiler> HostCompiler::find(const Options &Given, const Installation &Files) {
  // The options already hold the command's flags.
  Expected<HostCommand> Command = findHostCommand(Given.HostCompiler);
  if (!Command)
    return Command.takeError();
  return HostCompiler(Given, Files, std::move(Command->Program));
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

Expected<std::string> HostCompiler::outputOf(const Input &Source, ArrayRef<std::string> Flags,
                                             StringRef OutputFlag) const {
  std::vector<std::string> Arguments;
  if (Error Missing = flagsFor(Source).moveInto(Arguments))
    return Missing;
  auto File = TemporaryFile::create("txt");
  if (!File)
    return File.takeError();
  append_range(Arguments, Flags);
  Arguments.insert(Arguments.end(), {OutputFlag.str(), (*File)->path(), Source.Text});
  if (Error Failure = run(Arguments))
    return Failure;
  return (*File)->read();
}

Expected<std::string> HostCompiler::rule(const Input &Source) const {
  return outputOf(Source, Given.Dependencies.Flags, "-MF");
}

Expected<std::string> HostCompiler::preprocess(const Input &Source, StringRef Target) const {
  std::vector<std::string> Flags = dependencyFlags(Given, Source.Text, Target);
  Flags.emplace_back("-E");
  return outputOf(Source, Flags, "-o");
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
  if (Error Failure = (*File)->write(Text))
    return Failure;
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
