// Who runs each row.
#pragma once

#include "../Rows.h"
#include "Measure.h"

class roster {
public:
  /// Axle alone.
  roster();

  /// Adds the driver's device-to-device copy. `device` may be filled in later, before any run.
  void add_driver_copy(const std::optional<gpu> &device);

  /// Adds the peers in a shared library. Throws if it does not load.
  void add_library(const std::string &path);
  const std::string &library_version() const { return library_version_; }

  /// Axle comes first.
  std::vector<entrant> entrants(const row &chosen) const;

private:
  void add(const std::vector<contender> &contenders);

  std::vector<std::pair<std::string, entrant>> by_operation_;
  std::string library_version_;
};
