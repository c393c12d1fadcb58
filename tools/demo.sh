#!/usr/bin/env bash
# Installs what is missing and builds the compiler, then compiles, explains and runs an example.
# Any arguments go to CMake.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/setup.sh"

configure "$@"
build_targets axlec axle-runtime

show() {
  say "${*#"$root/"}"
  "$@"
}

example=$root/examples/prices.cpp
show cat "$example"
show "$build/bin/axlec" --emit=plan "$example"
show "$build/bin/axlec" -O2 "$example" -o "$build/prices"
show "$build/prices"
