// The entry points of `module`.

#include "Files/File.h"
#include "Format1/Load.h"
#include "Launch/ForeignModule.h"
#include "Launch/GpuLaunch.h"
#include "Launch/Images.h"
#include "StreamState.h"

#include "Errors/Faults.h"
#include "Format/ModuleFile.h"

#include <algorithm>
#include <deque>

using namespace axle::runtime;

namespace axle::runtime {

/// Graphs share it with the `module`, through a pointer to `Users`.
struct LoadedFile {
  ~LoadedFile() {
    for (const std::shared_ptr<Stream> &User : Users.take())
      User->drain();
  }

  std::string Path;
  std::deque<Kernel> Kernels;
  std::vector<std::string> Signatures; // of the kernels
  std::optional<ForeignModule> Foreign;
  StreamSet Users;
};

} // namespace axle::runtime

namespace axle::detail {
namespace {

void readInto(LoadedFile &File) {
  std::string Bytes = readFile(File.Path);
  if (Bytes.empty())
    throw error(errc::load, "it is empty");
  if (!format::looksLikeModule(Bytes)) {
    File.Foreign.emplace(File.Path, std::move(Bytes));
    return;
  }
  for (Runnable &Code : readModule(Bytes)) {
    File.Signatures.push_back(format::signatureOf(Code.Plan));
    File.Kernels.emplace_back(std::move(Code));
  }
}

std::string joined(const std::vector<std::string> &Lines) {
  std::string Text;
  for (const std::string &Line : Lines)
    Text += "\n  " + Line;
  return Text;
}

/// Among overloads, one that converts no number wins.
Kernel &resolve(LoadedFile &File, std::string_view Name, TaggedArguments Given,
                std::span<const result_type> Results) {
  std::vector<std::size_t> Named;
  // Programs that were written for format 1 may ask for the names that it had.
  const std::string Public = Name.find("::detail::") != std::string_view::npos
                                 ? format1::withPublicNames(std::string(Name))
                                 : std::string(Name);
  for (std::size_t I = 0; I < File.Kernels.size(); ++I)
    if (File.Kernels[I].Plan.Name == Public || File.Signatures[I] == Public)
      Named.push_back(I);
  if (Named.size() == 1)
    return File.Kernels[Named[0]];
  const std::string Quoted = "kernel '" + std::string(Name) + "'";
  if (Named.empty())
    throw error(errc::argument,
                File.Path + " has no " + Quoted + "; it has" +
                    (File.Kernels.empty() ? " none" : ":" + joined(File.Signatures)));

  std::vector<std::size_t> Exact, Converting;
  std::vector<std::string> Verdicts;
  for (const std::size_t I : Named) {
    const BoundArguments Trial(File.Kernels[I].Plan, Given, Results);
    if (Trial.problem().empty())
      (Trial.convertsNumbers() ? Converting : Exact).push_back(I);
    Verdicts.push_back(File.Signatures[I] +
                       (Trial.problem().empty() ? "" : ": " + Trial.problem()));
  }
  const std::vector<std::size_t> &Best = Exact.empty() ? Converting : Exact;
  if (Best.size() == 1)
    return File.Kernels[Best[0]];
  throw error(errc::argument,
              (Best.empty() ? "no overload of " + Quoted + " in " + File.Path + " fits:"
                            : "several overloads of " + Quoted + " in " + File.Path +
                                  " fit, so give a whole signature as the name:") +
                  joined(Verdicts));
}

} // namespace

struct module_state {
  LoadedFile &File;
  const std::shared_ptr<StreamSet> Users;
};

namespace {

LoadedFile &fileOf(module_state *State, std::string_view Name) {
  if (!State)
    throw error(errc::argument, "an empty module has no kernel '" + std::string(Name) + "'");
  return State->File;
}

} // namespace

module_state *load_module(std::string_view Path) {
  const auto File = std::make_shared<LoadedFile>();
  File->Path = Path;
  try {
    readInto(*File);
    auto RunsOnCpu = [](const Kernel &Code) { return MachineCode::bestOf(Code.Plan) != nullptr; };
    if (Session::count() == 0 && (File->Foreign || !std::ranges::all_of(File->Kernels, RunsOnCpu)))
      throw error(errc::no_device, "it holds no code for this CPU, on which the program runs");
  } catch (const error &Cause) {
    throw within("cannot load " + File->Path, Cause);
  }
  if (File->Foreign) {
    Device &Gpu = Session::get()->Gpu;
    ContextScope Scope(Gpu);
    File->Foreign->preload(Gpu);
  }
  return new module_state{*File, {File, &File->Users}};
}

void destroy_module(module_state *State) noexcept { delete State; }

const char *signature_of_kernel(module_state *State, std::size_t Index) {
  return State && Index < State->File.Signatures.size() ? State->File.Signatures[Index].c_str()
                                                        : nullptr;
}

void run_named_kernel(module_state *State, stream_state *On, std::string_view Name,
                      const tagged_argument *Passed, int ArgumentCount, const result_type *Types,
                      result *Slots, int ResultCount) {
  LoadedFile &File = fileOf(State, Name);
  if (File.Foreign)
    throw error(errc::argument, File.Path + " is not from axlec, so '" + std::string(Name) +
                                    "' needs an axle::grid after its name");
  const TaggedArguments Given(Passed, ArgumentCount);
  const std::span Expected(Types, ResultCount);
  Kernel &Code = resolve(File, Name, Given, Expected);
  const BoundArguments Bound(Code.Plan, Given, Expected);
  if (!Bound.problem().empty())
    throw Code.Source.blame({errc::argument, Bound.problem()});
  launchOn(On, Code, nullptr, Bound.arguments(), std::span(Slots, ResultCount), State->Users);
}

void run_entry(module_state *State, stream_state *On, std::string_view Name, const grid &Shape,
               const tagged_argument *Passed, int ArgumentCount) {
  LoadedFile &File = fileOf(State, Name);
  if (!File.Foreign)
    throw error(errc::argument,
                File.Path + " is from axlec, so '" + std::string(Name) + "' takes no grid");
  Stream &Queue = *queueOf(On);
  Stream::Turn Turn(Queue);
  useModule(Queue, State->Users);
  File.Foreign->launch(Queue, Name, Shape, TaggedArguments(Passed, ArgumentCount));
}

} // namespace axle::detail
