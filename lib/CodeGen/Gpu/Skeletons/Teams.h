// The skeleton that can run any stage along an axis. TeamOffers.cpp has its variants.
#pragma once

#include "Skeletons.h"

namespace axlec {

/// How the threads share the lines.
struct TeamGeometry {
  HostInt Spacing; // between the members of a team
  HostInt Size;    // of a team
  HostInt Parts;   // blocks that share a line
  HostInt Steps;   // for each part
};

/// If `HandsOn`, a line that takes one step stays in registers from sweep to sweep.
void emitTeams(StageCode &Code, const Variant &Shape, const TeamGeometry &Teams, bool HandsOn);

} // namespace axlec
