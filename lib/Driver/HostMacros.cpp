// No table could list what each flag of each compiler defines, so the compiler is asked twice: with
// the user's flags, and with those that Clang parses with. The difference goes to Clang.
#include "HostMacros.h"

#include "HostCommand.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/WithColor.h"

#include <cstdio>
#include <map>

using namespace llvm;

namespace axlec {
namespace {

struct Predefined {
  /// From a name, with any parameters, to its replacement.
  std::map<std::string, std::string> Macros;
  std::vector<std::string> SystemFolders;
};

/// Runs the preprocessor on nothing. The answer comes through a pipe, which no full disk cuts
/// short.
class Question {
public:
  Question(ArrayRef<std::string> Program, ArrayRef<std::string> Flags) {
    std::string Line = "LC_ALL=C";
    for (const std::string &Word : concat<const std::string>(Program, Flags))
      Line += " '" + join(split(Word, '\''), "'\\''") + "'";
    Line += " -w -v -dM -E -x c++ /dev/null 2>&1";
    // NOLINTNEXTLINE(bugprone-command-processor): every word is quoted
    Pipe = popen(Line.c_str(), "re");
  }
  Question(const Question &) = delete;

  /// Must be called once.
  std::optional<Predefined> answer() {
    if (!Pipe)
      return std::nullopt;
    std::string Text;
    char Chunk[4096];
    while (!std::feof(Pipe) && !std::ferror(Pipe))
      Text.append(Chunk, std::fread(Chunk, 1, sizeof Chunk, Pipe));
    if (pclose(Pipe) != 0)
      return std::nullopt;

    Predefined Found;
    bool IsInFolders = false;
    for (StringRef Line : split(Text, '\n'))
      if (Line.consume_front("#define "))
        Found.Macros.emplace(Line.split(' ').first, Line.split(' ').second);
      else if (IsInFolders && Line.consume_front(" "))
        Found.SystemFolders.emplace_back(Line);
      else
        IsInFolders = Line == "#include <...> search starts here:";
    return Found;
  }

private:
  std::FILE *Pipe;
};

std::vector<std::string> differenceOf(const Predefined &Plain, const Predefined &Actual) {
  std::vector<std::string> Flags;
  auto Undefine = [&](StringRef Name) { Flags.push_back(("-U" + Name.split('(').first).str()); };
  for (const auto &[Name, Text] : Plain.Macros)
    if (!Actual.Macros.contains(Name))
      Undefine(Name);
  for (const auto &[Name, Text] : Actual.Macros) {
    const auto Usual = Plain.Macros.find(Name);
    // A name that is not reserved can only come from the user, perhaps through a wrapper script.
    const bool IsUsers =
        !Name.starts_with('_') || Usual == Plain.Macros.end() || Usual->second != Text;
    // Clang cannot take on the features of the language that another compiler announces.
    if (IsUsers && !Name.starts_with("__cpp_")) {
      Undefine(Name);
      Flags.push_back(("-D" + Twine(Name) + "=" + Text).str());
    }
  }
  return Flags;
}

} // namespace

HostMacros findHostMacros(const Options &Given) {
  const std::optional<HostCommand> Host = expectedToOptional(findHostCommand(Given.HostCompiler));
  if (!Host)
    return {};
  std::vector<std::string> UsersFlags;
  copy_if(Given.HostFlags, std::back_inserter(UsersFlags),
          [](StringRef Flag) { return !Flag.starts_with("-save-temps"); });
  copy_if(Given.CompileFlags, std::back_inserter(UsersFlags),
          [](StringRef Flag) { return Flag.starts_with("-nostdinc"); });
  UsersFlags.push_back(Given.Standard);
  Question First(Host->Program, {Given.Standard, "-O2"}), Second(Host->Program, UsersFlags);
  const std::optional<Predefined> Plain = First.answer(), Actual = Second.answer();
  if (!Plain || !Actual) {
    // For an object, the host compiler will soon give its own reason.
    if (Given.Wanted > Goal::Object)
      WithColor::warning(errs(), "axlec")
          << "'" << Host->Program.back() << "' does not take these flags, so kernels cannot see "
          << "the macros that they define; name the host compiler with --host-compiler=\n";
    return {};
  }

  HostMacros Found{differenceOf(*Plain, *Actual), {}};
  // Two C++ libraries must not mix.
  copy_if(Actual->SystemFolders, std::back_inserter(Found.Folders),
          [](StringRef Folder) { return !Folder.contains("/c++/"); });
  return Found;
}

} // namespace axlec
