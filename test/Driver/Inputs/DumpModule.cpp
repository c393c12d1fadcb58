// Prints what a module file holds, or why it is refused.

#include "Format/ModuleFile.h"

#include <iostream>
#include <sstream>

using namespace axle::format;

static void print(const Image &Kernel) {
  std::cout << signatureOf(Kernel) << " at line " << Kernel.Where.Line
            << (Kernel.HasLineInfo ? ", with line info\n" : "\n");
  for (const ReturnValue &R : Kernel.Results)
    std::cout << "  returns " << R.Type << " of " << R.Bytes << " bytes"
              << (R.IsArray ? ", rank " + std::to_string(R.Rank) : "") << '\n';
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
  const auto Kernels = decodeModule(Bytes.str(), Problem);
  if (!Kernels) {
    std::cout << Problem << '\n';
    return 1;
  }
  for (const Image &Kernel : *Kernels)
    print(Kernel);
  return encodeModule(*Kernels) == Bytes.str() ? 0 : 2;
}
