#!/bin/sh
# Runs a command as on a machine with no OpenCL loader: empty files, found first, hide the real one.
#
#   without-opencl.sh COMMAND...
set -eu
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
touch "$folder/libOpenCL.so" "$folder/libOpenCL.so.1"
# Most builds of R put a path of their own before the system's.
CLSTATS_DEVICE='' LD_LIBRARY_PATH=$folder R_LD_LIBRARY_PATH=$folder:$(R RHOME)/lib "$@"
