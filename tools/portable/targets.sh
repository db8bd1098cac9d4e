#!/usr/bin/env bash
# Compiles each OpenCL program of a folder to an object file for one of AMD's GPUs, and to SPIR.
#
#   targets.sh FOLDER
folder=$(realpath "$1")
source "$(dirname "$0")/common.sh"

# A source that several runs have made is compiled once.
mapfile -t programs < <(sha256sum "$folder"/*.cl | sort | uniq --check-chars=64 | cut -c67-)
for target in '--target=amdgcn-amd-amdhsa -mcpu=gfx1030 -nogpulib' '--target=spir64 -emit-llvm'; do
  # shellcheck disable=SC2086
  printf '%s\0' "${programs[@]}" | xargs -0 -P "$jobs" -n 1 clang-15 $target -x cl -cl-std=CL1.2 -O0 -w -c -o /dev/null
  echo "${#programs[@]} programs compile with $target"
done
