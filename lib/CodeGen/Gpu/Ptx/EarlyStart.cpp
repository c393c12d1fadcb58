#include "EarlyStart.h"
#include "Format/Image.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/VersionTuple.h"

using namespace llvm;

namespace axlec {

std::string waitingAtStart(StringRef Ptx) {
  constexpr VersionTuple LeastVersion(7, 8);
  std::string Result;
  raw_string_ostream Out(Result);
  bool InKernelHead = false;
  while (!Ptx.empty()) {
    StringRef Line;
    std::tie(Line, Ptx) = Ptx.split('\n');
    VersionTuple Version;
    unsigned Target = 0;
    if (StringRef Rest = Line; Rest.consume_front(".version ") && !Version.tryParse(Rest))
      Out << ".version " << std::max(Version, LeastVersion) << '\n';
    else if (Rest = Line; Rest.consume_front(".target sm_") && !Rest.consumeInteger(10, Target))
      Out << ".target sm_" << std::max(Target, axle::format::FirstTargetToStartEarly) << Rest
          << '\n';
    else
      Out << Line << '\n';

    InKernelHead |= Line.starts_with(".visible .entry ");
    if (Line == "{" && std::exchange(InKernelHead, false))
      Out << "\tgriddepcontrol.wait;\n";
  }
  return Result;
}

} // namespace axlec
