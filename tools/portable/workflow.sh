#!/usr/bin/env bash
# Lints the workflow for GitHub Actions.
source "$(dirname "$0")/common.sh"

from_conda actionlint actionlint
"$tools/actionlint/bin/actionlint"
