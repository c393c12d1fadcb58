// Turns a target's properties into flags, as CMake does for the host compiler.
#include "BuildFlags.h"
#include "ShellWords.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

namespace axlec {
namespace {

/// The items of a CMake list that are not empty.
std::vector<std::string> itemsOf(StringRef List) {
  std::vector<std::string> Items(1);
  while (!List.empty())
    if (List.consume_front("\\;")) {
      Items.back() += ';';
    } else if (List.consume_front(";")) {
      Items.emplace_back();
    } else {
      Items.back() += List.front();
      List = List.drop_front();
    }
  erase(Items, "");
  return Items;
}

class SettingsReader {
public:
  BuildFlags Flags;

  Error readLine(StringRef Line) {
    const auto [Key, Value] = Line.split(' ');
    if (Key == "shell")
      return addShellWords(Value);
    for (const std::string &Item : itemsOf(Value))
      if (Error Mistake = add(Key, Item))
        return Mistake;
    return Error::success();
  }

private:
  Error add(StringRef Key, StringRef Item) {
    if (Key == "option" && Item.consume_front("SHELL:"))
      return addShellWords(Item);
    if (Key == "option")
      Flags.Host.emplace_back(Item);
    else if (Key == "axlec")
      Flags.Own.emplace_back(Item);
    else if (Key == "directory")
      Flags.Directory = Item;
    else if (Key == "compiler")
      Flags.HostCompiler = Item;
    else if (Key == "system")
      SystemFolders.insert(Item);
    else if (Key == "implicit")
      CompilersOwnFolders.insert(Item);
    else if (Key == "include")
      addFolder(Item);
    else if (Key == "define")
      addFlag("-D", Item);
    else if (Key == "sysroot")
      addFlag("--sysroot", Item);
    else if (Key == "header")
      addFlag("-include", Item.trim("<>\""));
    else
      return createStringError("unknown key '" + Key + "'; run CMake again");
    return Error::success();
  }

  /// To name one of the compiler's own would move it ahead of the C++ library.
  void addFolder(StringRef Folder) {
    if (!CompilersOwnFolders.contains(Folder))
      addFlag(SystemFolders.contains(Folder) ? "-isystem" : "-I", Folder);
  }

  void addFlag(StringRef Flag, StringRef Value) {
    Flags.Host.insert(Flags.Host.end(), {Flag.str(), Value.str()});
  }

  Error addShellWords(StringRef Text) {
    Expected<std::vector<std::string>> Words = splitShellWords(Text);
    if (Words)
      append_range(Flags.Host, *Words);
    return Words.takeError();
  }

  StringSet<> SystemFolders, CompilersOwnFolders;
};

} // namespace

Expected<BuildFlags> readCMakeSettings(StringRef Path) {
  const auto Text = MemoryBuffer::getFile(Path);
  if (!Text)
    return createFileError(Path, Text.getError());
  SettingsReader Reader;
  for (const StringRef Line : split((*Text)->getBuffer(), '\n'))
    if (Error Mistake = Reader.readLine(Line))
      return createFileError(Path, std::move(Mistake));
  return std::move(Reader.Flags);
}

} // namespace axlec
