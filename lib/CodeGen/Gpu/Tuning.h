// The numbers of Tuning.def, which `--tune=NAME=VALUE` changes for a measurement.
#pragma once

#include "llvm/ADT/StringSwitch.h"

#include <vector>

namespace axlec {

struct Tuning {
#define AXLE_TUNING(Name, Value, Trial, Times) unsigned Name = Value;
#include "Tuning.def"

  std::vector<unsigned> values() const {
    return {
#define AXLE_TUNING(Name, Value, Trial, Times) Name,
#include "Tuning.def"
    };
  }

  unsigned *find(llvm::StringRef Wanted) {
    return llvm::StringSwitch<unsigned *>(Wanted)
#define AXLE_TUNING(Name, Value, Trial, Times) .Case(#Name, &(Name))
#include "Tuning.def"
        .Default(nullptr);
  }
};

} // namespace axlec
