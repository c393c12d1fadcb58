#include "ShellWords.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace axlec {

Expected<std::vector<std::string>> splitShellWords(StringRef Text) {
  std::vector<std::string> Words;
  bool InWord = false;
  auto Word = [&]() -> std::string & {
    return std::exchange(InWord, true) ? Words.back() : Words.emplace_back();
  };

  char Quote = 0;
  for (size_t At = 0; At < Text.size(); ++At) {
    const char C = Text[At];
    const bool Escapes = C == '\\' && At + 1 < Text.size() && Quote != '\'' &&
                         (!Quote || StringRef("$`\"\\\n").contains(Text[At + 1]));
    if (Escapes) {
      if (Text[++At] != '\n')
        Word() += Text[At];
    } else if (Quote ? C == Quote : C == '\'' || C == '"') {
      Quote = Quote ? '\0' : C;
      Word(); // even an empty one
    } else if (!Quote && isSpace(C)) {
      InWord = false;
    } else {
      Word() += C;
    }
  }
  if (Quote)
    return createStringError("the quote " + Twine(Quote) + " is never closed");
  return Words;
}

} // namespace axlec
