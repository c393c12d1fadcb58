// A kernel's loops and branches around array operations, as nested scopes over straight code.
#pragma once

#include "Lift/Diagnoser.h"

namespace axlec {

class Simplifier;

inline constexpr int NoScope = -1;

/// Code that runs from its Enter marker to its Leave marker. Branches within it are scalar.
struct Stretch {
  struct Edge {
    unsigned From;
    llvm::Value *IsTaken; // an i1
  };
  /// What was a phi. It has a source for each edge.
  struct Join {
    llvm::CallInst *Call;
    llvm::SmallVector<llvm::Value *, 2> Sources;
    bool IsArray = false, IsOnHost = false;
  };

  llvm::SmallVector<Edge, 2> Edges; // that lead here, in order
  llvm::SmallVector<Join, 2> Joins;
  llvm::SmallVector<unsigned, 2> Successors;
  int Scope = NoScope; // the innermost
};

/// Neighbouring stretches that run if an edge leads to the first, or in a loop for as long as one
/// leads back to it.
struct FlowScope {
  bool IsLoop = false;
  int Parent = NoScope;
  unsigned First = 0, End = 0;
  /// It runs whenever the scope's condition is about to be decided, and before any of those edges.
  unsigned Anchor = 0;
  bool IsOnDevice = false;
  Location Where{};

  bool contains(unsigned Index) const { return First <= Index && Index < End; }
};

struct Flow {
  /// In the order of the code. None if the kernel has no such control flow.
  std::vector<Stretch> Stretches;
  std::vector<FlowScope> Scopes;

  /// The scope that a stretch is the first of.
  std::optional<unsigned> openedBy(unsigned Index) const {
    const int Scope = Stretches[Index].Scope;
    return Scope != NoScope && Scopes[Scope].First == Index ? std::optional<unsigned>(Scope)
                                                            : std::nullopt;
  }
  /// The scopes that an edge leaves.
  llvm::SmallVector<unsigned> leftBy(unsigned From, unsigned To) const {
    llvm::SmallVector<unsigned> Left;
    for (int S = Stretches[From].Scope; S != NoScope && !Scopes[S].contains(To);
         S = Scopes[S].Parent)
      Left.push_back(S);
    return Left;
  }
};

/// Puts the stretches one after another in the function, so that all array operations lie on its
/// spine. The result says how they really run.
Flow straightenFlow(llvm::Function &Entry, Simplifier &Passes, Diagnoser &Problems);

/// Gives loops the form in which a round is longest: with one test, at its end.
void shapeLoops(llvm::Function &Entry, Simplifier &Passes);

/// Finds which conditions and joins the host can work out. The device has the others.
void findDeciders(llvm::Function &Entry, Flow &Ways);

} // namespace axlec
