// The numbers of Tuning.def, which `--tune=NAME=VALUE` changes for a measurement.
#pragma once

#include "llvm/ADT/StringSwitch.h"

namespace axlec {

struct Tuning {
#define AXLE_TUNING(Name, Value, Trial, Times) unsigned Name = Value;
#include "Tuning.def"

  unsigned *find(llvm::StringRef Wanted) {
    return llvm::StringSwitch<unsigned *>(Wanted)
#define AXLE_TUNING(Name, Value, Trial, Times) .Case(#Name, &(Name))
#include "Tuning.def"
        .Default(nullptr);
  }
};

} // namespace axlec
