#!/usr/bin/env bash
# Runs jobs.R and the C++ tests of kernels under each driver, and compiles the programs that a GPU gets for AMD's GPUs
# and for SPIR. The R package must be installed, and the C++ tests built in build/cpp.
source "$(dirname "$0")/common.sh"

# With an empty cache, every program reaches the driver.
export CLSTATS_CACHE_DIR=$tools/fresh-cache PROGRAMS_FOLDER=$tools/programs
rm -rf "$CLSTATS_CACHE_DIR" "$PROGRAMS_FOLDER"
mkdir "$PROGRAMS_FOLDER"

for driver in gpu narrow least intel pocl; do
  echo "Driver: $driver"
  bash tools/portable/with.sh "$driver" Rscript tools/portable/jobs.R
  for folder in kernel tensor; do
    [[ $driver/$folder != least/kernel ]] || continue # Its kernels ask for wider groups, and are refused.
    PROGRAMS_FOLDER='' bash tools/portable/with.sh "$driver" "build/cpp/tests/cpp/${folder}_test" --gtest_brief=1
  done
done
bash tools/portable/targets.sh "$PROGRAMS_FOLDER"
