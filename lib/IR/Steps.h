// Steps and sizes as people read them.
#pragma once

#include "Sizes.h"

#include "llvm/ADT/StringRef.h"

namespace llvm {
class raw_ostream;
} // namespace llvm

namespace axlec {

/// A slice's length is shown as it is for long arrays, without the clamping of its bounds.
std::string sizeText(const format::SizeProgram &Sizes, SizeId Id,
                     llvm::ArrayRef<format::Parameter> Parameters);

/// As in " at file.cpp:7", or nothing.
void printPlace(const format::SourceLine &Where, llvm::raw_ostream &Out);

void printSteps(llvm::ArrayRef<format::Step> Steps, llvm::ArrayRef<format::Parameter> Parameters,
                const std::string &Indent, llvm::raw_ostream &Out,
                llvm::function_ref<void(unsigned Block, llvm::StringRef Indent)> PrintBlock);

} // namespace axlec
