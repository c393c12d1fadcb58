// The words of the textual IR, each list in the order of its enumeration.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace axlec {

inline constexpr llvm::StringLiteral OpNames[] = {
#define AXLE_OP(Kind, Word, Traits) Word,
#include "Ops.def"
};

inline constexpr llvm::StringLiteral SizeOpNames[] = {
#define AXLE_SIZE_OP(Name, Word, Operands, Commutes) Word,
#include "Format/SizeOps.def"
};

inline constexpr llvm::StringLiteral FaultNames[] = {
    "shape_mismatch", "negative_extent", "too_many_elements", "zero_step",        "view_index",
    "element_index",  "empty_extreme",   "reshape_size",      "output_too_short", "empty_range",
    "requirement",    "inner_mismatch",  "empty_edge",        "window_size",      "carried_shape",
    "top_count",      "quantile_range"};

inline constexpr llvm::StringLiteral MergeWords[] = {"",        "adds",   "least",
                                                     "largest", "uleast", "ulargest"};

inline constexpr llvm::StringLiteral FactorWords[] = {"", "matmul", "matmul_half",
                                                      "matmul_bfloat16", "matmul_double"};

inline constexpr llvm::StringLiteral OrderingWords[] = {"", "bits", "positions", "keys",
                                                        "comparisons"};

inline constexpr llvm::StringLiteral AccessNames[] = {"value", "in", "out", "inout"};

inline constexpr llvm::StringLiteral BufferKindNames[] = {"parameter", "temporary", "array",
                                                          "value"};

/// The line that ends the kernels and starts the LLVM module.
inline constexpr llvm::StringLiteral ScalarsHeading = "scalars";

} // namespace axlec
