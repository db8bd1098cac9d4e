#!/bin/sh
# An author's round of the library commands.
#
#   library_commands.sh CLSTATS
set -eu
clstats=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/my files" "$work/my files/mine" "$work/no drivers"
cd "$work/my files"

# fails TEXT ARGUMENTS...: the command must fail, and say TEXT.
fails() {
  text=$1
  shift
  if "$clstats" "$@" >log 2>&1; then exit 1; fi
  grep -F "$text" log
}

printf '// @library_deps: nmath\r\ndouble peak(void) { return dnorm(0, 0, 1, 0); }\r\n' >mine/b.cl
printf 'double twice(void) { return 2 * peak(); }' >mine/a.cl
printf 'double idle(void) { return 0; }\n' >mine/c.cl
printf '// @library_deps: mine\n__kernel void k(__global double* x) { *x = twice(); }\n' >k.cl

set -x
"$clstats" link k.cl -o program.cl
grep -F '#line 2 "mine/b.cl"' program.cl
test "$(grep -c idle program.cl)" = 0
fails "own source" link k.cl -o k.cl

"$clstats" tag --dry-run k.cl mine | grep "would change k.cl"
"$clstats" tag k.cl mine
grep -x '// @all_depends_mine: b, a' k.cl
test -z "$("$clstats" tag k.cl mine)"
"$clstats" index mine
printf 'stem\tall_depends\nb\t\nc\t\na\tb\n' | cmp - mine/kernel_dependency_index.tsv
"$clstats" check k.cl mine | grep "k.cl: builds on"

test "$("$clstats" subset k.cl -o ../part)" = "$(printf 'b\na')"
cmp mine/b.cl ../part/b.cl
"$clstats" check --no-build ../part

sed 's/twice();/twice() + idle();/' k.cl >stale.cl
fails "It should have idle" check --no-build stale.cl
"$clstats" link stale.cl 2>log | grep "double idle"
grep "warning: stale.cl" log

printf '\n__kernel void k(void) { undeclared = 1; }\n' >broken.cl
fails "broken.cl:2" check broken.cl
export OCL_ICD_VENDORS="$work/no drivers" OCL_ICD_FILENAMES=''
fails "was not built" check k.cl
"$clstats" check --no-build k.cl
