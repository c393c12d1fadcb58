#include "ByProgram.h"
#include "Settings/Settings.h"

#include <axle/error.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <utility>

namespace axle::runtime {
namespace {

using format::SizeId;
using format::SizeOp;
using format::Variant;

std::string &forcedName() {
  // Launches may outlast static destructors.
  static std::string &Name = *new std::string(setting("AXLE_VARIANT", ""));
  return Name;
}

/// It keeps the values of the last run, since a kernel mostly sees the same shapes again.
class ProgramChooser final : public Chooser {
public:
  explicit ProgramChooser(const format::SizeProgram &Steps) : Values(Steps.size()) {
    for (SizeId Id = 0; Id < Steps.size(); ++Id)
      if (Steps[Id].isLeaf() && Steps[Id].Op != SizeOp::Constant)
        Inputs.push_back(Id);
    run(Steps);
  }

private:
  StageCall chooseVariant(const format::Stage &Stage, const LaunchFacts &Facts,
                          std::span<std::uint64_t> Words) override {
    // Nobody waits, not even the child of a `fork` for a thread that it does not have.
    const std::unique_lock Guard(Lock, std::try_to_lock);
    if (!Guard)
      return ProgramChooser(Stage.Program).chooseVariant(Stage, Facts, Words);
    bool HasChanged = false;
    for (const SizeId Id : Inputs) {
      const format::Size &Leaf = Stage.Program[Id];
      const std::int64_t Now = Leaf.Op == SizeOp::OfKernel ? Facts.Sizes[Leaf.A]
                               : Leaf.Op == SizeOp::AddressBits
                                   ? Words[Stage.Addresses[Leaf.A].Word] & Leaf.B
                               : Leaf.Op == SizeOp::CacheBytes  ? Facts.CacheBytes
                               : Leaf.Op == SizeOp::SharedBytes ? Facts.SharedBytes
                               : Leaf.Op == SizeOp::Target      ? Facts.Target
                               : Leaf.Op == SizeOp::Arch        ? Facts.Arch
                                                                : Facts.ClusterBlocks;
      HasChanged |= std::exchange(Values[Id], Now) != Now;
    }
    if (HasChanged)
      run(Stage.Program);

    const Variant &Chosen = pick(Stage.Variants);
    for (const auto &[Size, Word] : Chosen.Geometry)
      Words[Word] = Values[Size];
    auto Value = [&](SizeId Id) { return static_cast<std::uint64_t>(Values[Id]); };
    return {static_cast<std::uint32_t>(&Chosen - Stage.Variants.data()),
            Value(Chosen.Blocks),
            Value(Chosen.Passes),
            Value(Chosen.IdleInLastPass),
            Value(Chosen.ScratchBytes),
            Value(Chosen.ArenaBytes),
            static_cast<std::uint32_t>(Values[Chosen.MoreSharedBytes]),
            std::max(static_cast<std::uint32_t>(Values[Chosen.ClusterBlocks]), 1U),
            Value(Chosen.ThreadBytes),
            Values[Chosen.Turn]};
  }

  void run(const format::SizeProgram &Steps) {
    format::evaluate(Steps, Values.data(),
                     [&](SizeId Id, const format::Size &) { return Values[Id]; });
  }

  const Variant &pick(const std::vector<Variant> &Variants) const {
    if (const std::string &Forced = forcedName(); !Forced.empty())
      for (const Variant &V : Variants)
        if (Values[V.Applies] && V.Name == Forced)
          return V;
    for (const Variant &V : Variants)
      if (Values[V.Applies] && Values[V.IsPreferred])
        return V;
    throw error(errc::load, "it is malformed: no variant of a stage suits these arguments");
  }

  std::mutex Lock;
  std::vector<SizeId> Inputs;
  std::vector<std::int64_t> Values;
};

} // namespace

std::unique_ptr<Chooser> chooserBy(const format::SizeProgram &Steps) {
  return std::make_unique<ProgramChooser>(Steps);
}

Runnable chosenByPrograms(format::Image Plan) {
  Runnable Result{std::move(Plan), {}};
  for (const format::Stage &Stage : Result.Plan.Stages)
    Result.Choosers.push_back(chooserBy(Stage.Program));
  return Result;
}

void forceVariant(std::string Name) { forcedName() = std::move(Name); }

} // namespace axle::runtime
