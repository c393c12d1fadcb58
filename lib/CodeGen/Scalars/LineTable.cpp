#include "LineTable.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace axlec {

static DILocation *locationIn(DISubprogram *Kernel, DIFile *File, unsigned Line, unsigned Column) {
  LLVMContext &Context = Kernel->getContext();
  return DILocation::get(Context, Line, Column, DILexicalBlockFile::get(Context, Kernel, File, 0));
}

Stage withLines(const Stage &S) {
  Stage Located = S;
  for (const Node &User : reverse(Located.Nodes))
    for (const NodeId Operand : User.Operands)
      if (User.Where.Line && !S.Nodes[Operand].Where.Line)
        Located.Nodes[Operand].Where = User.Where;
  for (Stage &Part : Located.Parts)
    Part = withLines(Part);
  return Located;
}

AtLine::AtLine(IRBuilderBase &Builder, const Location &Where)
    : Builder(Builder), Outer(Builder.getCurrentDebugLocation()) {
  DISubprogram *Kernel = Builder.GetInsertBlock()->getParent()->getSubprogram();
  if (Kernel && Where.Line)
    Builder.SetCurrentDebugLocation(locationIn(
        Kernel, DIFile::get(Builder.getContext(), Where.File, ""), Where.Line, Where.Column));
}

LineTable::LineTable(llvm::Module &Code, const CodeGenOptions &Options)
    : Code(Code), Options(Options), Builder(Code) {
  Code.addModuleFlag(llvm::Module::Warning, "Debug Info Version", DEBUG_METADATA_VERSION);
}

/// A profiler does not run in the folder where the compiler did.
DIFile *LineTable::absolute(const DIFile &File) {
  DIFile *&Known = Files[&File];
  if (Known)
    return Known;
  SmallString<128> Path(File.getFilename());
  if (!File.getDirectory().empty())
    sys::path::make_absolute(File.getDirectory(), Path);
  std::ignore = sys::fs::make_absolute(Path);
  sys::path::remove_dots(Path);
  for (const auto &[From, To] : reverse(Options.PrefixMap))
    if (sys::path::replace_path_prefix(Path, From, To))
      break;
  // ptxas reads no escapes, and refuses anything but ASCII.
  for (char &C : Path)
    if (!isPrint(C) || C == '"' || C == '\\')
      C = '_';
  return Known = Builder.createFile(Path, "");
}

void LineTable::add(Function &Kernel, const Stage &S, const format::SourceLine &Where) {
  const auto Fold =
      find_if(S.Nodes, [](const Node &N) { return (N.is(node::Fold)) && N.Where.Line; });
  const auto [Name, Line] = Fold == S.Nodes.end() ? Where : Fold->Where.line();
  DIFile *File = Builder.createFile(Name, "");
  // Anything more than directives marks the PTX as `debug`, which ptxas will not optimise.
  if (!Unit)
    Unit = Builder.createCompileUnit(dwarf::DW_LANG_C_plus_plus_14, absolute(*File), "axlec",
                                     /*isOptimized=*/true, "", 0, "",
                                     DICompileUnit::DebugDirectivesOnly);
  Kernel.setSubprogram(Builder.createFunction(
      Unit, Kernel.getName(), "", absolute(*File), Line,
      Builder.createSubroutineType(Builder.getOrCreateTypeArray({})), Line, DINode::FlagZero,
      DISubprogram::SPFlagDefinition | DISubprogram::SPFlagOptimized));
}

void LineTable::flatten(Function &Kernel) {
  DISubprogram *Own = Kernel.getSubprogram();
  DILocation *const Skeleton = DILocation::get(Kernel.getContext(), Own->getLine(), 0, Own);
  for (Instruction &I : instructions(Kernel)) {
    const DILocation *Frame = I.getDebugLoc();
    while (Frame && Frame->getLine() == 0)
      Frame = Frame->getInlinedAt();
    I.setDebugLoc(
        Frame ? locationIn(Own, absolute(*Frame->getFile()), Frame->getLine(), Frame->getColumn())
              : Skeleton);
  }
}

void LineTable::finish() {
  for (Function &F : Code)
    if (F.getSubprogram())
      flatten(F);
    else
      stripDebugInfo(F);
  if (Unit)
    Builder.finalize();
}

} // namespace axlec
