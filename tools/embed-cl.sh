#!/bin/sh
# Writes every .cl file in the folders of FOLDER to OUTPUT as a C++ initialiser: {"path", "text"},
# OUTPUT is touched only when it changes, so a build can run this every time.
#
#   embed-cl.sh FOLDER OUTPUT
set -eu
folder=$1
output=$2

# Not `find` and `sort`, since Windows has other programs of those names.
LC_ALL=C
for path in "$folder"/*/*.cl; do
  printf '{"%s", R"embedded_cl(' "${path#"$folder"/}"
  cat "$path"
  printf ')embedded_cl"},\n'
done >"$output.new"

if cmp -s "$output.new" "$output"; then rm "$output.new"; else mv "$output.new" "$output"; fi
