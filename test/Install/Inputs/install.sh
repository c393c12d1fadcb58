#!/bin/sh
# Usage: install.sh BUILD PREFIX. Installs elsewhere, and moves the result to PREFIX.
set -e
# A component has its own manifest, so that of a real installation stays.
cmake --install "$1" --component Unspecified --prefix "$PWD/first place" > /dev/null
mv "first place" "$2"
