# shellcheck shell=bash
# How each script here starts: in a temporary folder, with a clone of the last commit in clstats/. The packages go to
# $dist, the script's argument.
set -euo pipefail
mkdir -p "$1"
dist=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git clone --quiet "$(dirname "$0")/../.." "$work/clstats"
cd "$work"

jobs=${JOBS:-$(getconf _NPROCESSORS_ONLN)}
export dist CLSTATS_CACHE_DIR=$work/cache MAKEFLAGS=-j$jobs CMAKE_BUILD_PARALLEL_LEVEL=$jobs
# Each package is compiled more than once, in folders of different names.
export CCACHE_BASEDIR=${work%/*} CCACHE_NOHASHDIR=1
