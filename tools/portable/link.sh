#!/bin/sh
# Runs one of MinGW's link commands with LLVM's linker. GNU's takes a minute for each unoptimised program.
#
#   link.sh COMPILER ARGUMENT...
libraries=$(dirname "$("$1" -print-libgcc-file-name)")
shift
exec clang++-15 --target=x86_64-w64-mingw32 -fuse-ld=lld -pthread "-L$libraries" "$@"
