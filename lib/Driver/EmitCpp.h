// The C++ that is compiled with a source file, and attaches the images to its kernels.
#pragma once

#include "Frontend/Frontend.h"

namespace axlec {

/// An `#include` of the source, by its absolute path or as it is given. Not every path can be
/// written in one.
llvm::Expected<std::string> includeDirective(llvm::StringRef Source, bool Absolute);

/// What follows the source.
void emitBindings(llvm::ArrayRef<Binding> Bindings, llvm::ArrayRef<format::Image> Images,
                  const Layouts &Assumed, llvm::raw_ostream &Out);

} // namespace axlec
