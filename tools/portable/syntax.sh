#!/usr/bin/env bash
# Checks the C++ with the compilers and headers of Windows and of macOS 11, a folder at a time as the build does.
#
#   syntax.sh quick|all
#
# The quick check takes only what depends on the system or shares OpenCL C's types, and no macOS on Intel's processors.
source "$(dirname "$0")/common.sh"

python3 -m venv "$tools/zig"
"$tools/zig/bin/pip" install --quiet --disable-pip-version-check ziglang==0.13.0
zig=$("$tools/zig/bin/python" -c 'import ziglang; print(ziglang.__path__[0])')

mkdir -p "$tools/embedded"
sh tools/embed-cl.sh inst/cl "$tools/embedded/embedded_cl.inc"
echo 0 >"$tools/embedded/embedded_probe.inc"
mapfile -t headers < <(Rscript -e 'writeLines(c(R.home("include"), system.file("include", package = "cpp11")))' \
  -e 'writeLines(system.file("include", package = "RcppEigen"))')
flags=(-std=gnu++20 -fsyntax-only -Wall -Werror "-I$tools/embedded" -Isrc -Iinst/include "${headers[@]/#/-isystem}")

windows() { x86_64-w64-mingw32-g++-posix "${flags[@]}" -Wno-subobject-linkage "$@"; }

# Not `zig c++`, which hides what Apple's C++ library lacks in each version of macOS.
macos() {
  "$zig/zig" clang --target="$1-apple-macos11.0" -nostdinc -isystem "$zig/lib/libcxx/include" \
    -isystem "$zig/lib/libcxxabi/include" -isystem "$zig/lib/include" -isystem "$zig/lib/libc/include/any-macos-any" \
    -D_LIBCPP_{ABI_VERSION=1,ABI_NAMESPACE=__1,PSTL_CPU_BACKEND_SERIAL,HARDENING_MODE=_LIBCPP_HARDENING_MODE_NONE} \
    "${flags[@]}" "${@:2}"
}

systems=(windows 'macos arm64')
units=(src/{runtime,probe,replay,glm/host.cpp})
if [[ $1 == all ]]; then
  systems+=('macos x86_64')
  units=(src/init.cpp src/glm/host.cpp src/*/)
fi

for unit in "${units[@]}"; do
  mapfile -t files < <(find "$unit" -name '*.cpp' \( ! -name host.cpp -o -path "$unit" -o ! -path 'src/glm/*' \) | sort)
  ((${#files[@]})) || continue
  others=("${files[@]:1}")
  for system in "${systems[@]}"; do
    echo "$unit for $system"
    $system "${others[@]/#/--include=}" "${files[0]}"
  done
done
