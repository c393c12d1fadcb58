#include "Module.h"

#include "Control/Steering.h"
#include "HostMath.h"
#include "Lowering.h"
#include "Primitives.h"
#include "Settings.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/TargetSelect.h"

using namespace llvm;

namespace axle::sim {
namespace {

class HostSymbols : public orc::DefinitionGenerator {
  static void *find(StringRef Name) {
    if (const Primitive *Found = findPrimitive(Name))
      return Found->Address;
    void *Twin = findLibdeviceTwin(Name);
    return Twin ? Twin : findCodegenHelper(Name);
  }

  Error tryToGenerate(orc::LookupState &, orc::LookupKind, orc::JITDylib &Library,
                      orc::JITDylibLookupFlags, const orc::SymbolLookupSet &Wanted) override {
    orc::SymbolMap Found;
    for (const auto &[Name, Flags] : Wanted)
      if (void *Address = find(*Name))
        Found[Name] = {orc::ExecutorAddr::fromPtr(Address), JITSymbolFlags::Exported};
    return Found.empty() ? Error::success() : Library.define(orc::absoluteSymbols(Found));
  }
};

struct Jit {
  std::unique_ptr<orc::LLJIT> Engine;
  /// Why linking failed. A lookup itself only learns that it did.
  std::string LinkErrors;
  uint64_t Modules = 0;

  Jit() {
    InitializeNativeTarget();
    InitializeNativeTargetAsmPrinter();
    // Not the host's own CPU: AVX-512's conversion to bfloat flushes denormals.
    orc::JITTargetMachineBuilder Target(Triple("x86_64-unknown-linux-gnu"));
    bool HasV3 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    Target.setCPU(HasV3 ? "x86-64-v3" : "x86-64");
    Target.setCodeGenOptLevel(CodeGenOptLevel::None);
    Engine = ExitOnError("axle-sim: ")(orc::LLJITBuilder()
                                           .setJITTargetMachineBuilder(std::move(Target))
                                           .setPlatformSetUp(orc::setUpInactivePlatform)
                                           .setLinkProcessSymbolsByDefault(false)
                                           .create());
    Engine->getMainJITDylib().addGenerator(std::make_unique<HostSymbols>());
    Engine->getExecutionSession().setErrorReporter(
        [this](Error E) { LinkErrors += toString(std::move(E)) + "\n"; });
  }
};

/// Never destroyed, since a program's static destructors may still unload modules.
Jit &jit() {
  static Jit *Instance = new Jit;
  return *Instance;
}

/// The rest of the first line that starts with \p Prefix.
std::optional<StringRef> findLine(StringRef Text, StringRef Prefix) {
  for (StringRef Line : split(Text, '\n'))
    if (Line = Line.trim(); Line.consume_front(Prefix))
      return Line.ltrim();
  return std::nullopt;
}

/// The newest PTX that the driver knows, as in 78 for 7.8.
unsigned newestPtx() {
  unsigned Major = settings().DriverVersion / 1000, Minor = settings().DriverVersion % 1000 / 10;
  if (Major < 11)
    return (Major == 10 ? 63 : 60) + Minor;
  // CUDA 12.6 brought no new PTX.
  return (Major - 4) * 10 + Minor - (Major == 12 && Minor >= 6);
}

} // namespace

CUresult HostModule::load(std::string_view Image, std::string &Log) {
  auto Refuse = [&](CUresult Code, const Twine &Why) {
    Log = Why.str();
    return Code;
  };

  StringRef Version = findLine(Image, ".version").value_or("");
  StringRef Target = findLine(Image, ".target").value_or("");
  unsigned Major = 0, Minor = 0, Arch = 0;
  if (Version.consumeInteger(10, Major) || !Version.consume_front(".") ||
      Version.consumeInteger(10, Minor) || !Target.consume_front("sm_") ||
      Target.consumeInteger(10, Arch))
    return Refuse(CUDA_ERROR_INVALID_PTX, "the image lacks a .version or a .target directive");

  if (unsigned Newest = newestPtx(); Major * 10 + Minor > Newest)
    return Refuse(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, "Unsupported .version " + Twine(Major) + "." +
                                                          Twine(Minor) + "; current version is '" +
                                                          Twine(Newest / 10) + "." +
                                                          Twine(Newest % 10) + "'");
  unsigned DeviceArch = settings().Arch;
  if (Arch > DeviceArch || (Target.starts_with("a") && Arch != DeviceArch) ||
      (Target.starts_with("f") && Arch / 10 != DeviceArch / 10))
    return Refuse(CUDA_ERROR_INVALID_PTX, ".target sm_" + Twine(Arch) + Target.take_while(isAlpha) +
                                              " does not run on sm_" + Twine(DeviceArch));

  if (Image.find(runtime::Steering::Entry) != std::string_view::npos) {
    if (settings().DriverVersion < 12040)
      return Refuse(CUDA_ERROR_INVALID_PTX, "Unresolved extern function 'cudaGraphSetConditional'");
    Kernels.push_back({.Name = runtime::Steering::Entry,
                       .Parameters = {{0, sizeof(runtime::Steering)}},
                       .Constants = {},
                       .MaxThreads = 1,
                       .WaitsAtStart = StringRef(Image).contains("griddepcontrol.wait;")});
    return CUDA_SUCCESS;
  }

  std::optional<StringRef> Bitcode = findLine(Image, "// axle-ir:");
  if (!Bitcode)
    return Refuse(CUDA_ERROR_INVALID_PTX, "the simulated device runs LLVM IR, and this module has "
                                          "none: compile it with `axlec --embed-ir`");
  Log = compile(*Bitcode, Arch);
  for (Kernel &K : Kernels) {
    const StringRef Body =
        StringRef(Image).split(".entry " + K.Name + "(").second.split('{').second;
    K.WaitsAtStart = Body.ltrim().starts_with("griddepcontrol.wait;");
  }
  return Log.empty() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_PTX;
}

std::string HostModule::compile(std::string_view EncodedBitcode, unsigned Arch) {
  std::vector<char> Bitcode;
  if (Error E = decodeBase64(EncodedBitcode, Bitcode))
    return "bad embedded IR: " + toString(std::move(E));
  auto Context = std::make_unique<LLVMContext>();
  auto Parsed = parseBitcodeFile({{Bitcode.data(), Bitcode.size()}, "embedded IR"}, *Context);
  if (!Parsed)
    return "bad embedded IR: " + toString(Parsed.takeError());
  Module &M = **Parsed;
  std::string Broken;
  if (raw_string_ostream Out(Broken); verifyModule(M, &Out))
    return "bad embedded IR: " + Broken;

  orc::LLJIT &Engine = *jit().Engine;
  M.setTargetTriple(Engine.getTargetTriple());
  M.setDataLayout(Engine.getDataLayout());
  LoweredModule Lowered = lowerForHost(M, Arch);
  if (!Lowered.Errors.empty())
    return Lowered.Errors;

  Code = &Engine.getExecutionSession().createBareJITDylib(std::to_string(jit().Modules++));
  Code->addToLinkOrder(Engine.getMainJITDylib());
  if (Error E = Engine.addIRModule(*Code, {std::move(*Parsed), std::move(Context)}))
    return toString(std::move(E));

  std::string Errors;
  auto Find = [&](const Twine &Name) {
    Expected<orc::ExecutorAddr> Found = Engine.lookup(*Code, Name.str());
    if (Found)
      return *Found;
    Errors += std::exchange(jit().LinkErrors, {}) + toString(Found.takeError()) + "\n";
    return orc::ExecutorAddr();
  };
  std::vector<Extent> Constants;
  Constants.reserve(Lowered.Constants.size());
  for (const auto &[Name, Size] : Lowered.Constants)
    Constants.push_back({Find(Name).getValue(), Size});
  Kernels = std::move(Lowered.Kernels);
  for (Kernel &K : Kernels) {
    K.Entry = Find(Twine(EntryPrefix) + K.Name).toPtr<decltype(K.Entry)>();
    K.Constants = Constants;
  }
  return Errors;
}

HostModule::~HostModule() {
  if (Code)
    consumeError(jit().Engine->getExecutionSession().removeJITDylib(*Code));
}

} // namespace axle::sim
