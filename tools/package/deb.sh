#!/usr/bin/env bash
# Builds the Debian package, unpacks it, and runs its command and a CMake project that uses its library.
#
#   deb.sh DIST
source "$(dirname "$0")/common.sh"

cmake -S clstats -B clstats/build -G Ninja -DCLSTATS_TESTS=OFF
cmake --build clstats/build --target package
cp clstats/build/*.deb .
mv clstats/tests clstats/examples .
rm -rf clstats

set -x
dpkg-deb --field ./*.deb Recommends | grep 'libopencl1.*opencl-icd'
test "$(dpkg-deb --field ./*.deb Depends | grep -ci opencl)" = 0
dpkg-deb --extract ./*.deb root
test "$(objdump -p root/usr/bin/clstats | grep NEEDED | grep -c OpenCL)" = 0

cmake -DCOMMAND=root/usr/bin/clstats -P tests/commands/report_commands.cmake
sh tests/commands/library_commands.sh "$work/root/usr/bin/clstats"
sh tests/commands/installed_example.sh "$work/root/usr"

cp ./*.deb "$dist"
