#!/bin/sh
# Builds a copy of examples/cmake against an installed clstats, and runs it with a driver and without.
#
#   installed_example.sh PREFIX
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -R "$(dirname "$0")/../../examples/cmake/." "$work"
cd "$work"

cmake -S . -B build -DCMAKE_PREFIX_PATH="$1" >/dev/null
cmake --build build

set -x
densities="0.161314 0.276738 0.287952 0.110224" # dgamma(c(0.5, 1, 2, 4), 2.5) in R
test "$(build/density density.cl)" = "With OpenCL: $densities"
mkdir "no drivers"
without_drivers=$(OCL_ICD_VENDORS="$work/no drivers" OCL_ICD_FILENAMES='' build/density density.cl)
test "$without_drivers" = "Without OpenCL: $densities"
test "$(build/slope)" = "Slope: 1.99286" # coef(lm(c(2.1, 3.9, 6) ~ 0 + c(1, 2, 3))) in R
test "$(objdump -p build/density build/slope | grep NEEDED | grep -c OpenCL)" = 0
