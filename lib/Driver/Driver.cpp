// Decides which steps the command line asks for, and leaves no output behind if one fails.
#include "Driver.h"
#include "IR/Limits.h"

#include "Compile.h"
#include "Configuration.h"
#include "EmitCpp.h"
#include "HostCompiler.h"
#include "TemporaryFile.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/WithColor.h"
#include "llvm/Support/thread.h"

#include <csignal>

using namespace llvm;

namespace axlec {
namespace {

std::string objectNameOf(StringRef Source) { return (sys::path::stem(Source) + ".o").str(); }

/// A file from an earlier run would pass for the result of one that failed or was interrupted.
/// Devices, pipes and links, such as /dev/stdout, are never removed.
Error producing(StringRef Output, function_ref<Error()> Produce) {
  const sys::fs::file_type Type = sys::fs::get_file_type(Output, /*Follow=*/false);
  const bool IsOurs = Type == sys::fs::file_type::regular_file || !sys::fs::exists(Output);
  if (Output == "-" || !IsOurs)
    return Produce();
  sys::RemoveFileOnSignal(Output);
  Error Outcome = Produce();
  if (Outcome)
    std::ignore = sys::fs::remove(Output);
  sys::DontRemoveFileOnSignal(Output);
  return Outcome;
}

class Build {
public:
  Build(const Options &Given, const char *ProgramName)
      : Given(Given), Files(ProgramName, Given.CudaPath) {
    copy_if(Given.Inputs, std::back_inserter(Sources), std::mem_fn(&Input::isSource));
  }

  Error run() {
    if (Error Mistake = checkInputs())
      return Mistake;
    if (Given.Wanted == Goal::Program) {
      const std::string Output = Given.Output.empty() ? "a.out" : Given.Output;
      return producing(Output, [&] { return buildProgram(Output); });
    }
    if (Given.Wanted == Goal::Object)
      return forEachSource([&](const Input &Source) {
        const std::string Object = Given.Output.empty() ? objectNameOf(Source.Text) : Given.Output;
        return producing(Object, [&] { return buildObject(Source, Object, Object); });
      });
    if (Given.Wanted == Goal::Check)
      return forEachSource([&](const Input &Source) { return stageOf(Source).takeError(); });
    const std::string Output = Given.Output.empty() ? "-" : Given.Output;
    if (Given.Wanted == Goal::Rule)
      return concatenate(Given.Dependencies.File.empty() ? Output : Given.Dependencies.File,
                         std::mem_fn(&HostCompiler::rule));
    if (Given.Wanted == Goal::Preprocessed)
      return concatenate(Output, std::bind_front(&Build::preprocess, this));
    return producing(Output, [&] { return emit(Sources.front(), Output); });
  }

private:
  Error checkInputs() const {
    bool HasFiles = false;
    for (const Input &Each : Given.Inputs) {
      if (Each.Kind == Input::LinkerFlag)
        continue;
      HasFiles = true;
      if (!sys::fs::exists(Each.Text))
        return createStringError("no such file: '" + Each.Text + "'");
      if (sys::fs::is_directory(Each.Text))
        return createStringError("'" + Each.Text + "' is a folder");
      if (sys::fs::equivalent(Each.Text, Given.Output) ||
          sys::fs::equivalent(Each.Text, Given.Dependencies.File))
        return createStringError("the output would overwrite the input '" + Each.Text + "'");
      const bool Suits =
          Each.Kind == Input::Cpp || Given.Wanted == Goal::Program ||
          (Each.Kind == Input::C &&
           is_contained({Goal::Object, Goal::Preprocessed, Goal::Rule}, Given.Wanted));
      if (!Suits)
        return createStringError("'" + Each.Text +
                                 "' is not a C++ source; if it is, put -x c++ first");
    }
    if (!HasFiles)
      return createStringError("no input files; see axlec --help");
    if (Sources.size() > 1 && Given.Wanted == Goal::Object && !Given.Output.empty())
      return createStringError("-c with -o takes one source file");
    if (Sources.size() > 1 && Given.Wanted > Goal::Rule)
      return createStringError("--emit takes one source file");
    if (!Given.Simplify && Given.Wanted != Goal::IR)
      return createStringError("--no-simplify goes with --emit=ir");
    if (Given.Wanted == Goal::Module && (Given.Output.empty() || Given.Output == "-") &&
        outs().is_displayed())
      return createStringError("a module is not text; name a file for it with -o");
    return Error::success();
  }

  /// Goes on after a mistake in one source, to report those in the others.
  Error forEachSource(function_ref<Error(const Input &)> Step) const {
    Error Outcome = Error::success();
    for (const Input &Source : Sources) {
      Error Next = Step(Source);
      if (Next && !Next.isA<AlreadyReported>())
        return joinErrors(std::move(Outcome), std::move(Next));
      Outcome = joinErrors(std::move(Outcome), std::move(Next));
    }
    return Outcome;
  }

  /// No host compiler runs for these goals, so Clang writes the dependency rule.
  Expected<std::optional<std::string>> stageOf(const Input &Source) const {
    const bool HasName = !Given.Output.empty() && Given.Output != "-";
    const std::string Target = HasName ? Given.Output : objectNameOf(Source.Text);
    return compileKernels(Given, Files, Source.Text, dependencyFlags(Given, Source.Text, Target));
  }

  Error emit(const Input &Source, StringRef Output) const {
    std::string Head;
    if (Given.Wanted == Goal::Cpp) {
      Expected<std::string> Include = includeDirective(Source.Text, /*Absolute=*/true);
      if (!Include)
        return Include.takeError();
      Head = "// Generated by axlec. Compile this file in place of the one that it includes.\n" +
             *Include;
    }
    Expected<std::optional<std::string>> Text = stageOf(Source);
    if (!Text || !*Text)
      return Text.takeError();
    return writeOutput(Output, Head + **Text);
  }

  using TextStep = function_ref<Expected<std::string>(const HostCompiler &, const Input &)>;

  /// Writes the text of each source in turn.
  Error concatenate(StringRef Output, TextStep Step) const {
    return producing(Output, [&]() -> Error {
      Expected<HostCompiler> Host = HostCompiler::find(Given, Files);
      if (!Host)
        return Host.takeError();
      std::string All;
      if (Error Failure = forEachSource([&](const Input &Source) {
            Expected<std::string> Text = Step(*Host, Source);
            if (Text)
              All += *Text;
            return Text.takeError();
          }))
        return Failure;
      return writeOutput(Output, All);
    });
  }

  /// A compiler cache takes this text for all that decides the object.
  Expected<std::string> preprocess(const HostCompiler &Host, const Input &Source) const {
    Expected<std::string> Text = Host.preprocess(Source, objectNameOf(Source.Text));
    const bool IsForPeople =
        is_contained(Given.CompileFlags, "-P") || is_contained(Given.CompileFlags, "-dM");
    if (!Text || Source.Kind != Input::Cpp || IsForPeople)
      return Text;
    Expected<std::string> Kernels = fingerprintKernels(Given, Files, Source.Text);
    if (!Kernels)
      return Kernels;
    return *Text + *Kernels;
  }

  Error buildObject(const Input &Source, StringRef Object, StringRef Target) const {
    Expected<HostCompiler> Host = HostCompiler::find(Given, Files);
    if (!Host)
      return Host.takeError();
    if (Source.Kind == Input::C)
      return Host->compile(Source, "", Object, Target);
    Expected<std::optional<std::string>> Bindings = compileKernels(Given, Files, Source.Text, {});
    if (!Bindings || !*Bindings)
      return Bindings.takeError();
    return Host->compile(Source, **Bindings, Object, Target);
  }

  Error buildProgram(StringRef Output) const {
    std::vector<std::unique_ptr<TemporaryFile>> Objects;
    if (Error Failure = forEachSource([&](const Input &Source) {
          if (Error NoFile = TemporaryFile::create("o").moveInto(Objects.emplace_back()))
            return NoFile;
          return buildObject(Source, Objects.back()->path(), Output);
        }))
      return Failure;

    std::vector<std::string> Inputs;
    Inputs.reserve(Given.Inputs.size());
    auto NextObject = Objects.begin();
    for (const Input &Each : Given.Inputs)
      Inputs.push_back(Each.isSource() ? (*NextObject++)->path() : Each.Text);
    Expected<HostCompiler> Host = HostCompiler::find(Given, Files);
    return Host ? Host->link(Inputs, Output) : Host.takeError();
  }

  const Options &Given;
  const Installation Files;
  std::vector<Input> Sources;
};

Error run(const Options &Given, const char *ProgramName) {
  if (Given.Wanted == Goal::Help)
    printHelp(outs());
  else if (Given.Wanted == Goal::Version)
    outs() << "axlec " AXLE_VERSION " (LLVM " LLVM_VERSION_STRING ")\n";
  else
    return Build(Given, ProgramName).run();
  return Error::success();
}

/// Returns the exit status.
int report(Error Outcome) {
  const int Status = Outcome ? 1 : 0;
  handleAllErrors(std::move(Outcome), [](const ErrorInfoBase &Failure) {
    if (!Failure.isA<AlreadyReported>())
      WithColor::error(errs(), "axlec") << Failure.message() << '\n';
  });
  return Status;
}

int parseAndRun(ArrayRef<const char *> Arguments) {
  const StringRef Defaults = std::getenv("AXLEC_FLAGS");
  Expected<Options> Given = parseOptions(Arguments.drop_front(), Defaults);
  if (!Given)
    return report(Given.takeError());
  const int Status = report(run(*Given, Arguments.front()));
  // Any tool may have failed over one of these, and the command line does not show them.
  if ((Status != 0 || Given->Verbose) && !Defaults.trim().empty())
    WithColor::note(errs(), "axlec") << "AXLEC_FLAGS added: " << Defaults << '\n';
  return Status;
}

/// LLVM gives up in this way on what it cannot write or compile. It would abort.
void exitWithError(void *, const char *Reason, bool) {
  WithColor::error(errs(), "axlec") << Reason << '\n';
  sys::RunInterruptHandlers();
  std::_Exit(1);
}

} // namespace

int runDriver(ArrayRef<const char *> Arguments) {
  install_fatal_error_handler(exitWithError);
  std::signal(SIGXFSZ, SIG_IGN); // the write then fails as on a full disk
  int Status = 0;
  llvm::thread Worker(std::optional<unsigned>(limits::StackBytes),
                      [&] { Status = parseAndRun(Arguments); });
  Worker.join();
  return Status;
}

} // namespace axlec
