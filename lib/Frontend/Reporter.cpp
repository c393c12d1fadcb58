#include "Reporter.h"

#include "clang/Basic/SourceManagerInternals.h"

#include "clang/Basic/Diagnostic.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/StringExtras.h"

using namespace clang;

namespace axlec {
namespace {

struct Wording {
  StringRef Message, Hint;
};

constexpr Wording Refusals[] = {
#define AXLE_FRONTEND_DIAGNOSTIC(Id, Message, Hint) {Message, Hint},
#include "Diagnostics.def"
};

constexpr Wording Problems[] = {
#define AXLE_LIFT_DIAGNOSTIC(Id, Message, Hint) {Message, Hint},
#include "Lift/Diagnostics.def"
};

struct NamedWording {
  StringRef Name, Message, Hint;
};

constexpr NamedWording Warnings[] = {
#define AXLE_WARNING(Id, Name, Message, Hint) {Name, Message, Hint},
#include "Lift/Warnings.def"
};

StringRef lineAround(const SourceManager &Sources, SourceLocation At) {
  const auto [File, Offset] = Sources.getDecomposedExpansionLoc(At);
  const StringRef Text = Sources.getBufferData(File);
  return Text.slice(Text.rfind('\n', Offset) + 1, Text.find('\n', Offset));
}

std::string substitute(StringRef Message, ArrayRef<std::string> Arguments) {
  std::string Text;
  for (size_t I = 0; I < Message.size(); ++I) {
    if (Message[I] != '%' || I + 1 == Message.size() || !llvm::isDigit(Message[I + 1]))
      Text += Message[I];
    else if (const size_t Index = Message[++I] - '0'; Index < Arguments.size())
      Text += Arguments[Index];
  }
  return Text;
}

void print(DiagnosticsEngine &Engine, DiagnosticsEngine::Level Level, SourceLocation At,
           const Twine &Text) {
  Engine.Report(At, Engine.getCustomDiagID(Level, "%0")) << Text.str();
}

} // namespace

void Reporter::error(Refusal Id, SourceLocation At, ArrayRef<std::string> Arguments) {
  const Wording &Words = Refusals[static_cast<size_t>(Id)];
  emit(Words.Message, Words.Hint, At, Arguments, {});
}

void Reporter::error(Refusal Id, const Location &At, ArrayRef<std::string> Arguments) {
  error(Id, find(At), Arguments);
}

void Reporter::error(const Problem &P) {
  const Wording &Words = Problems[static_cast<size_t>(P.Id)];
  const SourceLocation At = find(P.Where);
  // After a #line directive, the place may be in a file that was never opened.
  const std::string Prefix = At.isValid() || P.Where.File.empty()
                                 ? ""
                                 : P.Where.File + ":" + std::to_string(P.Where.Line) + ": ";
  emit(Prefix + Words.Message.str(), Words.Hint, At, P.Arguments, P.Callers);
}

bool isWarningName(StringRef Name) {
  return llvm::any_of(Warnings, [&](const NamedWording &Words) { return Words.Name == Name; });
}

void Reporter::warn(WarningId Id, SourceLocation At, ArrayRef<std::string> Arguments) {
  const NamedWording &Words = Warnings[static_cast<size_t>(Id)];
  const std::string Flag = ("axle-" + Words.Name).str();
  const bool IsSilencedHere =
      At.isValid() && lineAround(Engine.getSourceManager(), At).contains("-Wno-" + Flag);
  // Each copy of an unrolled loop would have its own numbers to show.
  if (IsSilenced(Words.Name) || IsSilencedHere || !Seen.emplace(At, Flag).second)
    return;
  // Clang's own warnings stay off.
  const bool WasQuiet = Engine.getIgnoreAllWarnings();
  Engine.setIgnoreAllWarnings(false);
  print(Engine, DiagnosticsEngine::Warning, At,
        substitute(Words.Message, Arguments) + " [-W" + Flag + "]");
  print(Engine, DiagnosticsEngine::Note, At, "hint: " + Words.Hint);
  Engine.setIgnoreAllWarnings(WasQuiet);
}

void Reporter::warn(const Warning &W) { warn(W.Id, find(W.Where), W.Arguments); }

void Reporter::remark(const Location &At, StringRef Text) {
  if (const SourceLocation Place = find(At); Seen.emplace(Place, Text).second)
    print(Engine, DiagnosticsEngine::Remark, Place, Text);
}

bool Reporter::hasErrors() const { return Engine.hasErrorOccurred(); }

void Reporter::emit(StringRef Message, StringRef Hint, SourceLocation At,
                    ArrayRef<std::string> Arguments, ArrayRef<CallNote> Callers) {
  const std::string Text = substitute(Message, Arguments);
  if (!Seen.emplace(At, Text).second)
    return;
  print(Engine, DiagnosticsEngine::Error, At, Text);
  for (const CallNote &Call : Callers)
    print(Engine, DiagnosticsEngine::Note, find(Call.Where), "in call to '" + Call.Callee + "'");
  print(Engine, DiagnosticsEngine::Note, At, "hint: " + Hint);
}

/// Where `#line` has given a place another name.
static SourceLocation findRenamed(SourceManager &Sources, const Location &At) {
  LineTableInfo &Table = Sources.getLineTable();
  for (const auto &[Id, Entries] : Table)
    for (const LineEntry &Entry : Entries) {
      if (Entry.LineNo > At.Line)
        continue;
      const unsigned Line =
          Sources.getLineNumber(Id, Entry.FileOffset) + 1 + At.Line - Entry.LineNo;
      const SourceLocation Found = Sources.translateLineCol(Id, Line, std::max(At.Column, 1U));
      const PresumedLoc Named = Sources.getPresumedLoc(Found);
      if (Named.isValid() && Named.getLine() == At.Line && Named.getFilename() == At.File)
        return Found;
    }
  return {};
}

SourceLocation Reporter::find(const Location &At) const {
  SourceManager &Sources = Engine.getSourceManager();
  if (At.Line == 0)
    return {};
  if (const SourceLocation Renamed = findRenamed(Sources, At); Renamed.isValid())
    return Renamed;
  const OptionalFileEntryRef File = Sources.getFileManager().getOptionalFileRef(At.File);
  const FileID Id = File ? Sources.translateFile(*File) : FileID();
  return Id.isValid() ? Sources.translateLineCol(Id, At.Line, std::max(At.Column, 1U))
                      : SourceLocation();
}

} // namespace axlec
