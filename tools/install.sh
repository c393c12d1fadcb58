#!/usr/bin/env bash
# Installs what is missing, builds the compiler and the runtime, and installs them into a prefix.
# Any further arguments go to CMake.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/setup.sh"

[[ ${1:-} && $1 != -* ]] || die "usage: $0 PREFIX [CMake's options]"
prefix=$(realpath --canonicalize-missing -- "$1")
shift

# Find this out before the build, and before anything is copied.
existing=$prefix
until [[ -e $existing ]]; do existing=$(dirname "$existing"); done
[[ -d $existing && -w $existing ]] || die "cannot write to $existing; try a prefix like ~/.local"

configure "$@"
build_targets axlec axle-runtime axle-shared-runtime
say "Installing into $prefix"
cmake --install "$build" --prefix "$prefix" >/dev/null
"$prefix/bin/axlec" --version
