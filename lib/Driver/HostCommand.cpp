#include "HostCommand.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace axlec {
namespace {

/// A path may hold spaces, and so may a command such as "ccache g++".
Expected<HostCommand> resolve(StringRef Command) {
  SmallVector<StringRef> Words;
  if (sys::fs::can_execute(Command))
    Words.push_back(Command);
  else
    SplitString(Command, Words);
  if (Words.empty())
    Words.push_back("c++");
  const ErrorOr<std::string> Program = sys::findProgramByName(Words.front());
  if (!Program || !sys::fs::can_execute(*Program))
    return createStringError("cannot find the host compiler '" + Words.front() +
                             "'; name one with --host-compiler= or CXX");
  HostCommand Found{{*Program}, {}};
  for (const StringRef Word : drop_begin(Words))
    (Found.Flags.empty() && !Word.starts_with("-") ? Found.Program : Found.Flags)
        .emplace_back(Word);
  return Found;
}

bool isAxlec(StringRef Word) {
  const ErrorOr<std::string> Program = sys::findProgramByName(Word);
  return Program && sys::fs::equivalent(*Program, sys::fs::getMainExecutable("axlec", nullptr));
}

} // namespace

Expected<HostCommand> findHostCommand(StringRef Name) {
  Expected<HostCommand> Command = resolve(Name.empty() ? StringRef(std::getenv("CXX")) : Name);
  // `make CXX=axlec` exports CXX.
  if (Command && any_of(Command->Program, isAxlec))
    return resolve("c++");
  return Command;
}

} // namespace axlec
