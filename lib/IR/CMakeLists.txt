axle_compiler_library(axle-ir
  SOURCES
    Affine.cpp Contractions.cpp Flagged.cpp IndexFunctions.cpp IR.cpp LibraryCalls.cpp Parser.cpp
    Pipelines.cpp Polynomial.cpp Printer.cpp ScalarFunctions.cpp Sizes.cpp Steps.cpp Verifier.cpp
  PRECOMPILE <llvm/ADT/STLExtras.h> <llvm/ADT/StringExtras.h> <llvm/IR/IRBuilder.h>
             <llvm/IR/IntrinsicInst.h> <llvm/IR/Module.h> <llvm/IR/PassManager.h>
             <llvm/Support/Error.h> <llvm/Support/FormatVariadic.h> <map> <set>)
