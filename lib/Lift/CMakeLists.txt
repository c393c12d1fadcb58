axle_compiler_library(axle-lift
  SOURCES
    Diagnoser.cpp ElementType.cpp FaultSites.cpp Lift.cpp Markers.cpp Provenance.cpp SideEffects.cpp
    Check/Addresses.cpp Check/Associativity.cpp Check/Checks.cpp Check/Spine.cpp
    Control/Alternate.cpp Control/Contents.cpp Control/Deciders.cpp Control/Flow.cpp
    Control/Handles.cpp Control/ShapeLoops.cpp Control/Split.cpp
    Flatten/Copies.cpp Flatten/Inliner.cpp Flatten/LongDouble.cpp Flatten/Prepare.cpp
    Flatten/Prune.cpp Flatten/Simplifier.cpp Flatten/Unroll.cpp
    Outline/ElementFunctions.cpp Outline/FunctionPool.cpp Outline/Outliner.cpp
    Translate/ArrayBuilder.cpp Translate/FlowLifter.cpp Translate/Joining.cpp
    Translate/ScalarLifter.cpp
    Translate/Selections.cpp Translate/SizeLifter.cpp Translate/Summaries.cpp
    Translate/Translate.cpp
  LINK axle-ir)
