#include "Linker.h"

#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/Endian.h"

using namespace llvm;
using namespace llvm::object;

namespace axlec::cpu {
namespace {

class Linker {
public:
  explicit Linker(function_ref<StringRef(StringRef)> Find) : Find(Find) {}

  Error add(StringRef Bytes) {
    const std::unique_ptr<ObjectFile> File =
        cantFail(ObjectFile::createELFObjectFile({Bytes, "axle"}));
    std::map<SectionRef, uint64_t> Starts;
    for (const ELFSectionRef Section : File->sections())
      if (Section.getFlags() & ELF::SHF_ALLOC)
        Starts[Section] = append(Section.isBSS() ? std::string(Section.getSize(), 0)
                                                 : cantFail(Section.getContents()).str(),
                                 Section.getAlignment());
    auto PlaceOf = [&](const SymbolRef &Symbol) -> std::optional<uint64_t> {
      const section_iterator Home = cantFail(Symbol.getSection());
      if (Home == File->section_end() || !Starts.contains(*Home))
        return std::nullopt;
      return Starts.at(*Home) + cantFail(Symbol.getValue());
    };
    for (const SymbolRef &Symbol : File->symbols())
      if (PlaceOf(Symbol) && cantFail(Symbol.getFlags()) & SymbolRef::SF_Global)
        Defined[cantFail(Symbol.getName())] = *PlaceOf(Symbol);

    for (const SectionRef &Section : File->sections())
      for (const ELFRelocationRef Each : Section.relocations()) {
        const StringRef Name = cantFail(Each.getSymbol()->getName());
        std::optional<uint64_t> Place = PlaceOf(*Each.getSymbol());
        if (!Place && !Defined.contains(Name) && !Find(Name).empty())
          if (Error Failed = add(Find(Name)))
            return Failed;
        if (!Place && Defined.contains(Name))
          Place = Defined.at(Name);
        if (Error Failed =
                relocate(Starts.at(*cantFail(Section.getRelocatedSection())) + Each.getOffset(),
                         Each.getType(), cantFail(Each.getAddend()), Place, Name))
          return Failed;
      }
    return Error::success();
  }

  format::CpuCode Linked;
  StringMap<uint64_t> Defined;

private:
  uint64_t append(StringRef Bytes, Align Alignment) {
    const uint64_t Start = alignTo(Linked.Bytes.size(), Alignment);
    Linked.Bytes.resize(Start);
    Linked.Bytes += Bytes;
    return Start;
  }

  void writeAddress(uint64_t At, std::optional<uint64_t> Place, StringRef Name, int64_t Addend) {
    support::endian::write64le(&Linked.Bytes[At], Place.value_or(0) + Addend);
    Linked.Fixups.push_back({uint32_t(At), Place ? "" : Name.str()});
  }

  /// Of a jump to a symbol. Its address lies in the word after that.
  uint64_t stubOf(std::optional<uint64_t> Place, StringRef Name) {
    const auto [Entry, IsNew] = Stubs.try_emplace({Place, Name.str()});
    if (IsNew) {
      constexpr char JumpThroughNextWord[2 * StubBytes] = {'\xff', '\x25', 2};
      Entry->second = append({JumpThroughNextWord, sizeof JumpThroughNextWord}, Align(StubBytes));
      writeAddress(Entry->second + StubBytes, Place, Name, 0);
    }
    return Entry->second;
  }

  Error relocate(uint64_t At, uint64_t Kind, int64_t Addend, std::optional<uint64_t> Place,
                 StringRef Name) {
    auto Relative = [&](uint64_t To) {
      support::endian::write32le(&Linked.Bytes[At], To + Addend - At);
      return Error::success();
    };
    if (!Place && Name.starts_with("__"))
      return createStringError("its code for the CPU needs '" + Name + "'; compile with --no-cpu");
    switch (Kind) {
    case ELF::R_X86_64_64:
      writeAddress(At, Place, Name, Addend);
      return Error::success();
    case ELF::R_X86_64_PC32:
    case ELF::R_X86_64_PLT32:
      return Relative(Place ? *Place : stubOf(Place, Name));
    case ELF::R_X86_64_GOTPCREL:
    case ELF::R_X86_64_GOTPCRELX:
    case ELF::R_X86_64_REX_GOTPCRELX:
      return Relative(stubOf(Place, Name) + StubBytes);
    default:
      return createStringError(
          "its code for the CPU has an unknown relocation; compile with --no-cpu");
    }
  }

  static constexpr unsigned StubBytes = 8;
  const function_ref<StringRef(StringRef)> Find;
  std::map<std::pair<std::optional<uint64_t>, std::string>, uint64_t> Stubs;
};

} // namespace

Expected<format::CpuCode> link(StringRef Object, ArrayRef<std::string> Entries,
                               function_ref<StringRef(StringRef)> Find) {
  Linker Joined(Find);
  if (Error Failed = Joined.add(Object))
    return Failed;
  for (const std::string &Name : Entries)
    Joined.Linked.Entries.push_back(Joined.Defined.at(Name));
  return std::move(Joined.Linked);
}

} // namespace axlec::cpu
