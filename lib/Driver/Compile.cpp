#include "Compile.h"

#include "EmitCpp.h"

#include "axle/Transforms/Passes.h"

using namespace llvm;

namespace axlec {

char AlreadyReported::ID;

namespace {

/// Everything after the frontend. Its errors go to the reporter.
class Backend {
public:
  Backend(const Options &Given, const CodeGenOptions &CodeGen, Unit &Lifted, Reporter &Report)
      : Given(Given), CodeGen(CodeGen), Lifted(Lifted), Program(Lifted.Program), Report(Report) {}

  void run(raw_ostream &Out) {
    if (Given.Wanted == Goal::IR && !Given.Simplify) {
      print(Program, Out);
      failed(verify(Program), Refusal::CompilerBug, {});
      return;
    }
    if (failed(verify(Program), Refusal::CompilerBug, {}) ||
        failed(optimize(Program), Refusal::CompilerBug, {}))
      return;
    if (Given.Wanted == Goal::IR)
      return print(Program, Out);

    const std::vector<Plan> Plans = plan();
    if (Report.hasErrors() || Given.Wanted == Goal::Check)
      return;
    if (Given.Wanted == Goal::Plan) {
      for (const Plan &P : Plans)
        print(P, Out);
    } else if (Given.Wanted == Goal::LLVM || Given.Wanted == Goal::Ptx) {
      const Listing What = Given.Wanted == Goal::LLVM ? Listing::LLVM : Listing::Ptx;
      failed(printListing(Plans, Program, CodeGen, What, Out), Refusal::CannotCompile,
             Plans.size() == 1 ? Program.Kernels.front().Where : Location{});
    } else {
      embed(Plans, Out);
    }
  }

private:
  bool failed(Error Outcome, Refusal As, const Location &At) {
    if (!Outcome)
      return false;
    Report.error(As, At, {toString(std::move(Outcome))});
    return true;
  }

  std::vector<Plan> plan() {
    std::vector<Plan> Plans;
    for (const Kernel &K : Program.Kernels) {
      Expected<Plan> Planned = planKernel(K);
      if (failed(Planned.takeError(), Refusal::CannotCompile, K.Where))
        continue;
      for (const Remark &R : Planned->Remarks)
        if (R.IsMissed ? Given.RemarkMissed : Given.RemarkFused)
          Report.remark(R.Where.File.empty() ? K.Where : R.Where,
                        R.Text + (R.IsMissed ? " [-Rpass-missed=fusion]" : " [-Rpass=fusion]"));
      Plans.push_back(std::move(*Planned));
    }
    return Plans;
  }

  void embed(ArrayRef<Plan> Plans, raw_ostream &Out) {
    std::vector<std::string> Images;
    for (const auto &[P, K] : zip_equal(Plans, Program.Kernels)) {
      Expected<format::Image> Built = buildImage(P, Program, CodeGen);
      if (failed(Built.takeError(), Refusal::CannotCompile, K.Where))
        return;
      Images.push_back(format::encode(*Built));
    }
    emitBindings(Lifted.Bindings, Images, Out);
  }

  const Options &Given;
  const CodeGenOptions &CodeGen;
  Unit &Lifted;
  Module &Program;
  Reporter &Report;
};

bool generatesCode(Goal Wanted) {
  return Wanted != Goal::Check && Wanted != Goal::IR && Wanted != Goal::Plan;
}

} // namespace

Expected<std::optional<std::string>> compileKernels(const Options &Given, const Installation &Files,
                                                    StringRef Source,
                                                    ArrayRef<std::string> MoreFlags) {
  FrontendOptions Frontend{Source.str(), {Given.Standard}, {}, {}};
  append_range(Frontend.Flags, Given.ClangFlags);
  append_range(Frontend.Flags, MoreFlags);
  if (Error Missing = Files.includeDirectory().moveInto(Frontend.IncludeDirectory))
    return Missing;
  if (Error Missing = Files.resourceDirectory().moveInto(Frontend.ResourceDirectory))
    return Missing;
  CodeGenOptions CodeGen = Given.CodeGen;
  if (generatesCode(Given.Wanted))
    if (Error Missing = Files.libdevice().moveInto(CodeGen.LibdevicePath))
      return Missing;

  std::optional<std::string> Result;
  const bool Succeeded = runFrontend(Frontend, [&](Unit &Lifted, Reporter &Report) {
    std::string Text;
    raw_string_ostream Out(Text);
    Backend(Given, CodeGen, Lifted, Report).run(Out);
    if (!Report.hasErrors())
      Result = std::move(Text);
    else if (!Given.Simplify)
      errs() << Text; // IR that does not verify is still worth reading
  });
  if (!Succeeded)
    return make_error<AlreadyReported>();
  return Result;
}

} // namespace axlec
