#!/bin/sh
# Writes the bytes of FILE to OUTPUT as a C++ initialiser: 127,69,76,
#
#   embed-bytes.sh FILE OUTPUT
set -eu
od -An -v -tu1 "$1" | sed 's/  *\([0-9][0-9]*\)/\1,/g' >"$2.new"
mv "$2.new" "$2"
