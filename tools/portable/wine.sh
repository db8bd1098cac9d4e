#!/usr/bin/env bash
# Builds the C++ tests for Windows and runs them under Wine, which passes OpenCL's calls to this machine's drivers. Then
# holds the host's GLM draws against those of the build in build/cpp.
source "$(dirname "$0")/common.sh"

export WINEPREFIX=$tools/wine WINEDEBUG=-all
prefix=$tools/mingw
configure() {
  cmake -G Ninja --toolchain "$PWD/tools/portable/mingw.cmake" --log-level=WARNING "-DCMAKE_INSTALL_PREFIX=$prefix" "$@"
}

if [[ ! -f $prefix/lib/libgmock.a ]]; then
  configure -S /usr/src/googletest -B "$tools/googletest"
  cmake --build "$tools/googletest" --parallel "$jobs" --target install
  ln -s /usr/include/CL "$prefix/include/"
fi
configure -S . -B "$tools/windows" -DCLSTATS_DEV=ON "-DCMAKE_PREFIX_PATH=$prefix" -DEigen3_DIR=/usr/share/eigen3/cmake \
  -DCMAKE_DISABLE_FIND_PACKAGE_CLI11=ON
mapfile -t folders < <(find tests/cpp -mindepth 1 -type d -printf '%f\n')
cmake --build "$tools/windows" --parallel "$jobs" --target "${folders[@]/%/_test}" glm_draws

# There is no R under Wine.
export CLSTATS_TEST_EDGES=$tools/edges.csv
{ Rscript tests/cpp/nmath/edges.R && echo end; } >"$CLSTATS_TEST_EDGES"
wineboot --init
ctest --test-dir "$tools/windows" --parallel "$jobs" --output-on-failure --tests-regex "^($(IFS='|' && echo "${folders[*]}"))$"

cmake --build build/cpp --target glm_draws
build/cpp/glm_draws >"$tools/linux-draws.txt"
wine "$tools/windows/glm_draws.exe" >"$tools/windows-draws.txt"
# The two systems' exp() and log() differ in their last bits.
Rscript -e 'draws <- lapply(commandArgs(TRUE), scan, quiet = TRUE); gap <- abs(draws[[1]] - draws[[2]])' \
  -e 'cat(length(gap), "values of draws differ by at most", max(gap), "\n")' \
  -e 'stopifnot(length(draws[[1]]) == length(draws[[2]]), max(gap) < 1e-12)' "$tools"/{linux,windows}-draws.txt
