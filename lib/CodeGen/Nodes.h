// Questions about a stage's nodes.
#pragma once

#include "Plan/Plan.h"

namespace axlec {

using NodeIds = llvm::SmallVector<NodeId, 8>;

NodeIds selectNodes(const Stage &S, llvm::function_ref<bool(const Node &)> Wanted);

NodeIds nodesOf(const Stage &S, NodeKind Kind);

/// The stores and guards that run for each element, or else those that run once for each line.
NodeIds effectsOf(const Stage &S, bool PerElement);

/// All that must be computed for these nodes' operands, in order. It stops at folds.
NodeIds inputsOf(const Stage &S, llvm::ArrayRef<NodeId> Consumers);

/// Whether the node is a load that, in a stage along an axis, changes only along that axis.
bool isSameForAllLines(const Stage &S, const Node &N);

/// A rough count of instructions for each element.
unsigned elementCost(const Stage &S);

inline unsigned bytesOf(const Stage &S, NodeId Id) { return bytesOnDevice(S.Nodes[Id].Type); }

unsigned accumulatorBytes(const Stage &S, llvm::ArrayRef<NodeId> Nodes);

} // namespace axlec
