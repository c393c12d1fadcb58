// Prints what a module file holds, or why it is refused.

#include "Format/ModuleFile.h"

#include <iostream>
#include <sstream>

using namespace axle::format;

static void print(const Type &T, const std::string &Indent) {
  constexpr const char *Codes[] = {"opaque", "bool",    "signed", "unsigned", "float",
                                   "bfloat", "complex", "struct", "union",    "pointer"};
  std::cout << T.Spelling << ": " << (T.IsEnum ? "enum of " : "") << Codes[static_cast<int>(T.Code)]
            << ' ' << T.Bytes << '\n';
  for (const Field &F : T.Fields) {
    std::cout << Indent << F.Name;
    for (const std::uint32_t Extent : F.Extents)
      std::cout << '[' << Extent << ']';
    std::cout << " at " << F.Offset;
    if (F.Bits > 0)
      std::cout << ", " << F.Bits << " bits from " << F.FirstBit;
    std::cout << " is ";
    print(F.Element, Indent + "  ");
  }
}

/// For array arguments whose extents are 10, 20 and so on.
static void printShape(const Image &Kernel, const Buffer &Result) {
  std::vector<std::int64_t> Sizes(Kernel.Sizes.size());
  evaluate(Kernel.Sizes, Sizes.data(), [](SizeId, const Size &Leaf) { return 10 * (Leaf.B + 1); });
  std::cout << (Result.MayEndEarly ? "an array of up to" : "an array of");
  for (const SizeId Extent : Result.Extents)
    std::cout << ' ' << Sizes[Extent];
  std::cout << " of ";
}

static void print(const Image &Kernel) {
  std::cout << signatureOf(Kernel) << " at line " << Kernel.Where.Line
            << (Kernel.HasLineInfo ? ", with line info\n" : "\n");
  for (std::size_t Index = 0; Index < Kernel.Results.size(); ++Index) {
    std::cout << "  returns ";
    for (const Buffer &B : Kernel.Buffers)
      if (B.Kind == BufferKind::ArrayResult && B.Index == Index)
        printShape(Kernel, B);
    print(Kernel.Results[Index].Element, "    ");
  }
  for (std::size_t Target = 0; Target < Kernel.Targets.size(); ++Target) {
    const std::string Arch = "sm_" + std::to_string(Kernel.Targets[Target]);
    int Variants = 0, Ptx = 0, Cubins = 0, Tables = 0;
    for (const Stage &S : Kernel.Stages)
      for (const Variant &V : S.Variants) {
        auto Has = [](const std::string &Code, const std::string &Part) {
          return Code.find(Part) != std::string::npos;
        };
        const std::string &Cubin = V.Cubins[Target];
        ++Variants;
        Ptx += Has(V.Ptx[Target], ".target " + Arch);
        Cubins +=
            Cubin.starts_with("\177ELF") && Has(Cubin, ".text." + V.Entry) && Has(Cubin, Arch);
        Tables += Has(Cubin, ".debug_line");
      }
    auto Share = [&](int Count) { return Count == Variants ? "all" : Count ? "some" : "none"; };
    std::cout << "  " << Arch << ": PTX " << Share(Ptx) << ", cubins " << Share(Cubins)
              << ", line tables " << Share(Tables) << '\n';
  }
}

int main() {
  std::ostringstream Bytes;
  Bytes << std::cin.rdbuf();
  std::string Problem;
  const std::string File = Bytes.str();
  const auto Found = unseal(File, Problem);
  const auto Kernels = Found ? decodeImages(Found->Images, Problem) : std::nullopt;
  if (!Kernels) {
    std::cout << Problem << '\n';
    return 1;
  }
  for (const Image &Kernel : *Kernels)
    print(Kernel);
  return encodeModule(*Kernels) == File ? 0 : 2;
}
