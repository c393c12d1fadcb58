#include "Diagnoser.h"

#include "Markers.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace axlec {
namespace {

std::string argumentKey(size_t Index) { return "axle.argument" + std::to_string(Index); }

StringRef withoutTemplateArguments(StringRef Name) {
  return Name.starts_with("operator") && !Name.starts_with("operator()") ? Name
                                                                         : Name.split('<').first;
}

std::string functionName(const DILocation &Frame) {
  return withoutTemplateArguments(Frame.getScope()->getSubprogram()->getName()).str();
}

} // namespace

const Diagnoser::File &Diagnoser::fileOf(const DILocation &Frame) {
  auto [Known, IsNew] = Files.try_emplace(Frame.getFile());
  if (IsNew) {
    SmallString<128> Name;
    if (Frame.getDirectory() != "." && !sys::path::is_absolute(Frame.getFilename()))
      Name = Frame.getDirectory();
    sys::path::append(Name, Frame.getFilename());
    Known->second = {Name.str().str(), Source.IsUserFile(Name)};
  }
  return Known->second;
}

const DILocation *Diagnoser::userFrame(const DILocation *Frame) {
  while (Frame && (Frame->getLine() == 0 || !fileOf(*Frame).IsUsers))
    Frame = Frame->getInlinedAt();
  return Frame;
}

const DILocation *Diagnoser::userFrameNear(const Instruction &At) {
  // Instructions that LLVM has moved or made have no location of their own.
  if (At.getDebugLoc())
    return userFrame(At.getDebugLoc());
  for (const Instruction *Next = &At; Next; Next = Next->getNextNode())
    if (const DILocation *Frame = userFrame(Next->getDebugLoc()))
      return Frame;
  return nullptr;
}

Location Diagnoser::locationOf(const DILocation &Frame) {
  return {fileOf(Frame).Name, Frame.getLine(), Frame.getColumn()};
}

Location Diagnoser::locate(const Instruction &At) {
  const DILocation *Frame = userFrame(At.getDebugLoc());
  return Frame ? locationOf(*Frame) : Kernel;
}

std::string Diagnoser::calleeOfUser(const Instruction &At) {
  const DILocation *Users = userFrame(At.getDebugLoc());
  for (const DILocation *Frame = At.getDebugLoc(); Users && Frame; Frame = Frame->getInlinedAt())
    if (Frame->getInlinedAt() == Users)
      return functionName(*Frame);
  return {};
}

std::string Diagnoser::userFunctionBetween(const Instruction &Outer, const Instruction &Inner) {
  const DILocation *Around = Outer.getDebugLoc();
  if (!Around)
    return {};
  const DILocation *Outermost = nullptr;
  for (const DILocation *Frame = Inner.getDebugLoc(); Frame; Frame = Frame->getInlinedAt()) {
    if (Frame->getInlinedAt() == Around->getInlinedAt())
      return Outermost ? functionName(*Outermost) : "";
    if (fileOf(*Frame).IsUsers)
      Outermost = Frame;
  }
  return {};
}

bool Diagnoser::refuse(DiagId Id, const Instruction *At, std::vector<std::string> Arguments) {
  if (First)
    return false;
  First = Problem{Id, std::move(Arguments), Kernel};
  const DILocation *Frame = At ? userFrameNear(*At) : nullptr;
  if (!Frame)
    return false;
  First->Where = locationOf(*Frame);
  while (const DILocation *Caller = userFrame(Frame->getInlinedAt())) {
    First->Callers.push_back({functionName(*Frame), locationOf(*Caller)});
    Frame = Caller;
  }
  return false;
}

bool Diagnoser::refuseAt(DiagId Id, const Location &Where) {
  if (!First)
    First = Problem{Id, {}, Where.File.empty() ? Kernel : Where};
  return false;
}

void Diagnoser::warn(WarningId Id, const Instruction &At, std::vector<std::string> Arguments) {
  Warn({Id, std::move(Arguments), locate(At)});
}

bool Diagnoser::refuseLimit(const Instruction *At, unsigned Limit, StringRef Unit) {
  return refuse(DiagId::Limit, At, {std::to_string(Limit), Unit.str()});
}

bool Diagnoser::refuseDeferred(const CallInst &Refusal) {
  std::vector<std::string> Arguments;
  while (Refusal.hasFnAttr(argumentKey(Arguments.size())))
    Arguments.push_back(Refusal.getFnAttr(argumentKey(Arguments.size())).getValueAsString().str());
  auto Id = static_cast<DiagId>(cast<ConstantInt>(Refusal.getArgOperand(0))->getZExtValue());
  return refuse(Id, &Refusal, std::move(Arguments));
}

CallInst *deferRefusal(DiagId Id, Instruction &At, ArrayRef<std::string> Arguments) {
  IRBuilder<> Builder(&At);
  CallInst *Refusal = createMarker(Builder, Marker::Refusal, Builder.getVoidTy(),
                                   Builder.getInt32(static_cast<unsigned>(Id)));
  for (auto [Index, Text] : enumerate(Arguments))
    Refusal->addFnAttr(Attribute::get(At.getContext(), argumentKey(Index), Text));
  return Refusal;
}

std::string readableName(StringRef Symbol) {
  std::string Mangled = Symbol.str();
  ItaniumPartialDemangler Demangler;
  if (Demangler.partialDemangle(Mangled.c_str()))
    return Mangled;
  if (!Demangler.isFunction())
    return demangle(Mangled);
  std::unique_ptr<char, decltype(&std::free)> Name(Demangler.getFunctionName(nullptr, nullptr),
                                                   std::free);
  return Name ? Name.get() : Mangled;
}

} // namespace axlec
