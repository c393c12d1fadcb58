#!/usr/bin/env bash
# Installs what is missing, builds everything and runs every test. Any arguments go to CMake.
# LIT_FILTER=regex picks tests. AXLE_TEST_DATA names the folder of reference data.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/setup.sh"

if [[ -d ${AXLE_TEST_DATA:-} ]]; then
  AXLE_TEST_DATA=$(cd "$AXLE_TEST_DATA" && pwd) # Tests run in other folders.
fi
find_compilers
find_test_libraries
find_python_packages
configure "${with_python[@]}" "$@"
build_targets check-axle
