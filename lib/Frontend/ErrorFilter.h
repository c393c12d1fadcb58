// Keeps Axle's templates out of the user's error messages.
#pragma once

#include "SourceFiles.h"

namespace clang {
class DiagnosticsEngine;
} // namespace clang

namespace axlec {

/// Steps between the engine and its consumer. An error inside Axle's headers comes out once, at the
/// user's line, without the instantiation trace and without the errors that follow from it.
void installErrorFilter(clang::DiagnosticsEngine &Engine, const SourceFiles &Files);

} // namespace axlec
