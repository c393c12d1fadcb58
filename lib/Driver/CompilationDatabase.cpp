// Takes a source's flags from its command in a compile_commands.json.
#include "BuildFlags.h"

#include "clang/Tooling/ArgumentsAdjusters.h"
#include "clang/Tooling/JSONCompilationDatabase.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace clang::tooling;

namespace axlec {
namespace {

Expected<CompileCommand> findCommand(StringRef Path, StringRef Source) {
  SmallString<256> File(Path), Wanted(Source);
  if (sys::fs::is_directory(File))
    sys::path::append(File, "compile_commands.json");
  if (!sys::fs::exists(File))
    return createStringError("no such file: '" + File +
                             "'; CMake writes it with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON");
  if (!sys::fs::exists(Source))
    return createStringError("no such file: '" + Source + "'");
  if (const std::error_code Failure = sys::fs::make_absolute(Wanted))
    return createFileError(Source, Failure);
  sys::path::remove_dots(Wanted, /*remove_dot_dot=*/true);

  std::string Why;
  std::unique_ptr<CompilationDatabase> Database =
      JSONCompilationDatabase::loadFromFile(File, Why, JSONCommandLineSyntax::Gnu);
  if (!Database)
    return createStringError("cannot read '" + File + "': " + Why);
  Database = expandResponseFiles(std::move(Database), vfs::getRealFileSystem());
  std::vector<CompileCommand> Commands = Database->getCompileCommands(Wanted);
  if (Commands.empty() || Commands.front().CommandLine.empty())
    return createStringError("'" + File + "' has no command for '" + Source + "'");
  return std::move(Commands.front());
}

bool namesSource(StringRef Word, const CompileCommand &Command) {
  SmallString<256> Given(Word), Source(Command.Filename);
  sys::path::make_absolute(Command.Directory, Given);
  sys::path::make_absolute(Command.Directory, Source);
  return sys::fs::equivalent(Given, Source);
}

/// Leaves out the source, the outputs, and a precompiled header in favour of its text.
std::vector<std::string> flagsAmong(ArrayRef<std::string> Words, const CompileCommand &Command) {
  std::vector<std::string> Flags;
  while (!Words.empty()) {
    const std::string &Word = Words.consume_front();
    if (Word == "-Xclang" && Words.size() >= 3 && StringRef(Words[0]).starts_with("-include")) {
      if (Words[0] == "-include")
        Flags.insert(Flags.end(), {Words[0], Words[2]});
      Words = Words.drop_front(3);
    } else if ((Word == "-x" || Word == "-include-pch") && !Words.empty()) {
      Words = Words.drop_front();
    } else if (Word != "-c" && Word != "--" && !namesSource(Word, Command)) {
      Flags.push_back(Word);
    }
  }
  return combineAdjusters(getClangStripOutputAdjuster(),
                          getClangStripDependencyFileAdjuster())(Flags, Command.Filename);
}

} // namespace

Expected<BuildFlags> readCompilationDatabase(StringRef Path, StringRef Source) {
  Expected<CompileCommand> Command = findCommand(Path, Source);
  if (!Command)
    return Command.takeError();
  // axle_add_kernels says where it keeps all that it tells axlec.
  for (StringRef Word : Command->CommandLine)
    if (Word.consume_front("-D__AXLE_SETTINGS__="))
      return readCMakeSettings(Word.trim('"'));

  // A launcher, such as ccache, may stand before the compiler.
  ArrayRef<std::string> Words = Command->CommandLine;
  StringRef Compiler = Words.consume_front();
  while (!Words.empty() && !Words.front().starts_with('-') && !namesSource(Words.front(), *Command))
    Compiler = Words.consume_front();

  BuildFlags Flags;
  Flags.Directory = Command->Directory;
  if (sys::path::filename(Compiler) == "axlec") {
    Flags.Own = flagsAmong(Words, *Command);
    return Flags;
  }
  Flags.Host = flagsAmong(Words, *Command);
  SmallString<256> Program(Compiler);
  if (sys::path::has_parent_path(Program))
    sys::path::make_absolute(Flags.Directory, Program);
  Flags.HostCompiler = Program.str();
  return Flags;
}

} // namespace axlec
