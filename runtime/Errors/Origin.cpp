#include "Origin.h"

#include "Faults.h"

#include <map>
#include <mutex>

namespace axle::runtime {
namespace {

/// A site's number is its origin's position in the registry, from 1, and this many bits of index.
constexpr int SiteBits = 32;

struct Registry {
  std::mutex Lock;
  std::vector<const Origin *> InOrder;
  std::map<std::string, const Origin *> ByText;
};

Registry &registry() {
  static auto *Instance = new Registry; // static destructors may still launch
  return *Instance;
}

const Origin &intern(const std::string &Name, const std::string &Title,
                     const std::vector<format::FaultSite> &Sites) {
  std::string Text = Title;
  for (const auto &[What, Where] : Sites)
    Text += "\n" + std::to_string(static_cast<int>(What)) + " " + formatLine(Where);

  Registry &All = registry();
  std::lock_guard Guard(All.Lock);
  const Origin *&Known = All.ByText[Text];
  if (!Known) {
    Known = new Origin{Name, Title, Sites, (All.InOrder.size() + 1) << SiteBits};
    All.InOrder.push_back(Known);
  }
  return *Known;
}

} // namespace

std::string formatLine(const format::SourceLine &Where) {
  return Where.File + ":" + std::to_string(Where.Line);
}

const Origin &Origin::of(const format::Image &Plan) {
  return intern(Plan.Name, "kernel '" + Plan.Name + "' (" + formatLine(Plan.Where) + ")",
                Plan.Sites);
}

const Origin &Origin::of(const std::string &Name, const std::string &Title) {
  return intern(Name, Title, {});
}

error Origin::explainFault(const format::FaultRecord &Record) {
  Registry &All = registry();
  std::lock_guard Guard(All.Lock);
  const std::uint64_t Position = (Record.Site >> SiteBits) - 1;
  const Origin *Culprit = Position < All.InOrder.size() ? All.InOrder[Position] : nullptr;
  if (!Culprit || Record.Site - Culprit->FirstSite >= Culprit->Sites.size())
    return {errc::driver, "a stream's fault record was overwritten"};
  const auto &[What, Where] = Culprit->Sites[Record.Site - Culprit->FirstSite];
  return Culprit->blame(makeFault(What, {&Record.A, 1}, {&Record.B, 1}, lineOf(Where)));
}

} // namespace axle::runtime
