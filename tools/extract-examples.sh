#!/bin/sh
# Writes the code blocks of README.md and docs/*.md to OUTPUT/<page>/<line>.<extension>, and the output that one shows
# to <line>.out beside it. docs/testing.md gives the rules.
#
#   extract-examples.sh ROOT OUTPUT
set -eu
root=$1
output=$2

for page in "$root"/README.md "$root"/docs/*.md; do
  folder=$output/$(basename "$page" .md)
  mkdir -p "$folder"
  root=$root folder=$folder awk '
    function fail(problem) {
      print FILENAME ":" FNR ": " problem >"/dev/stderr"
      status = 1
    }
    function contents(path,    line, text) {
      while ((getline line <path) > 0) text = text line "\n"
      close(path)
      return text
    }
    function open_block(language) {
      stem = sprintf("%s/%03d", ENVIRON["folder"], FNR)
      code = source = ""
      if (before ~ /^<!-- from .* -->$/) source = substr(before, 11, length(before) - 14)
      else if (before ~ /^<!-- not run: .* -->$/ || language ~ /^(sh|cmake|text|mermaid)$/) return
      else if (language in extension) code = stem "." extension[language]
      else fail("no test runs a block in the language \"" language "\"")
    }
    BEGIN { extension["r"] = "R"; extension["python"] = "py"; extension["cpp"] = "cpp"; extension["c"] = "cl" }
    /^ *```/ {
      if (inside = !inside) open_block(substr($1, 4))
      first = FNR + 1
      next
    }
    { before = $0 }
    inside && source != "" && !index(contents(ENVIRON["root"] "/" source), $0) { fail("this line is not in " source) }
    inside && code != "" {
      if (FNR == first && /^\/\/ [a-z_]+\.cl$/) code = ENVIRON["folder"] "/" $2
      print >code
      if (sub(/^ *(#|\/\/)> ?/, "")) print >(stem ".out")
    }
    END { exit status }
  ' "$page"
done
