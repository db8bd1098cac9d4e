#!/bin/sh
# Installs a finished build, and builds and runs examples/cmake against it, with a driver and without.
#
#   installed_example.sh BUILD_FOLDER
set -eu
example=$(cd "$(dirname "$0")/../../examples/cmake" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cmake --install "$1" --prefix "$work/my prefix" >/dev/null
cmake -S "$example" -B "$work/build" -DCMAKE_PREFIX_PATH="$work/my prefix" >/dev/null
cmake --build "$work/build"

set -x
densities="0.161314 0.276738 0.287952 0.110224" # dgamma(c(0.5, 1, 2, 4), 2.5) in R
test "$("$work/build/density" "$example/density.cl")" = "With OpenCL: $densities"
mkdir "$work/no drivers"
test "$(OCL_ICD_VENDORS="$work/no drivers" "$work/build/density" "$example/density.cl")" = "Without OpenCL: $densities"
test "$(objdump -p "$work/build/density" | grep NEEDED | grep -c OpenCL)" = 0
