#!/usr/bin/env bash
# Runs a command with one driver as the only one, having installed it.
#
#   with.sh DRIVER COMMAND...
#
#   intel               Intel's CPU runtime
#   pocl                PoCL 7
#   gpu, narrow, least  Intel's, as the GPUs of tests/testthat/drivers/limited.c
here=$PWD
source "$(dirname "$0")/common.sh"

case $1 in
  pocl)
    prefix=$tools/pocl
    from_conda pocl 'pocl-cpu=7'
    ;;
  intel | gpu | narrow | least)
    prefix=$tools/intel
    from_conda intel intel-opencl-rt
    ;;
  *)
    echo "The drivers are intel, pocl, gpu, narrow and least, not $1." >&2
    exit 2
    ;;
esac

export OCL_ICD_VENDORS=$prefix/etc/OpenCL/vendors
if [[ $1 != intel && $1 != pocl ]]; then
  REAL_DRIVER=$(cat "$OCL_ICD_VENDORS"/*.icd)
  export REAL_DRIVER OCL_ICD_VENDORS=$tools/lib$1.so
  cc -shared -fPIC tests/testthat/drivers/limited.c -ldl -o "$OCL_ICD_VENDORS"
fi
# These drivers need a newer C++ library than the one that the system's R would load.
export LD_PRELOAD=$prefix/lib/libstdc++.so.6
export CLSTATS_CACHE_DIR=${CLSTATS_CACHE_DIR:-$tools/cache} CLSTATS_DEVICE='' OCL_ICD_FILENAMES=''
cd "$here"
exec "${@:2}"
