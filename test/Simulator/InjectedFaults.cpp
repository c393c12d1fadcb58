#include "InjectedFaults.h"

#include "Settings.h"

#include <algorithm>
#include <cstdlib>

namespace axle::sim {
namespace {

std::string_view takeField(std::string_view &Text, char Separator) {
  std::string_view Field = Text.substr(0, Text.find(Separator));
  Text.remove_prefix(std::min(Field.size() + 1, Text.size()));
  return Field;
}

} // namespace

InjectedFaults::InjectedFaults() {
  constexpr const char *Variable = "AXLE_SIM_FAIL";
  const char *Text = std::getenv(Variable);
  for (std::string_view Rules = Text ? Text : ""; !Rules.empty();) {
    std::string_view Rule = takeField(Rules, ',');
    auto TakeNumber = [&] {
      return static_cast<int>(parseSetting(Variable, takeField(Rule, ':'), 0, INT32_MAX));
    };
    std::string_view Name = takeField(Rule, ':');
    int Code = TakeNumber();
    int Skip = Rule.empty() ? 0 : TakeNumber();
    int Count = Rule.empty() ? -1 : TakeNumber();
    set(Name, static_cast<CUresult>(Code), Skip, Count);
  }
}

InjectedFaults::Entry &InjectedFaults::entry(std::string_view Name) {
  return Entries[std::string(Name.substr(0, Name.find("_v")))];
}

void InjectedFaults::set(std::string_view Name, CUresult Code, int Skip, int Count) {
  Entry &Rule = entry(Name);
  Rule = {Rule.Calls, Code, Skip, Count};
}

CUresult InjectedFaults::onCall(std::string_view Name) {
  Entry &Rule = entry(Name);
  ++Rule.Calls;
  if (Rule.Skip > 0) {
    --Rule.Skip;
    return CUDA_SUCCESS;
  }
  if (Rule.Count == 0)
    return CUDA_SUCCESS;
  if (Rule.Count > 0)
    --Rule.Count;
  return Rule.Code;
}

} // namespace axle::sim
