#!/usr/bin/env bash
# Shows Mesa's rusticl to the doctor, in a Debian 13 of its own, which takes root. The command must be built in build/cpp.
source "$(dirname "$0")/common.sh"

root=$tools/rusticl
as_root=()
((EUID == 0)) || as_root=(sudo)
[[ -f $root/etc/OpenCL/vendors/rusticl.icd ]] ||
  "${as_root[@]}" debootstrap --variant=minbase --include=mesa-opencl-icd,ocl-icd-libopencl1 trixie "$root"
"${as_root[@]}" cp build/cpp/clstats "$root/usr/local/bin/"

# expect PATTERN [VARIABLE=VALUE...]
expect() {
  "${as_root[@]}" chroot "$root" env OCL_ICD_VENDORS=rusticl.icd "${@:2}" /usr/local/bin/clstats doctor | grep -E "$1"
}
expect 'Remedy: .*set RUSTICL_ENABLE'
expect 'Remedy: .*Set RUSTICL_FEATURES=fp64' RUSTICL_ENABLE=llvmpipe
expect 'unusable: its arithmetic would give wrong results' RUSTICL_ENABLE=llvmpipe RUSTICL_FEATURES=fp64
