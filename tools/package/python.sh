#!/usr/bin/env bash
# Builds the source distribution and from it the wheel, and trains a network with the wheel and from a git URL.
#
#   python.sh DIST
source "$(dirname "$0")/common.sh"

export PIP_QUIET=1 PIP_DISABLE_PIP_VERSION_CHECK=1
# A fixed name lets ccache serve the second build.
export SKBUILD_BUILD_DIR=build

# Installs a requirement in a new environment, where the example must pass the type checker and then learn.
try() {
  python3 -m venv "$1"
  "$1/bin/pip" install "$2"
  tools/bin/mypy --strict --python-executable "$1/bin/python" train_network.py
  "$1/bin/python" train_network.py | tee losses
  awk 'END { exit !($2 == 400 && $4 < 0.05) }' losses
}

python3 -m venv tools
tools/bin/pip install build mypy
tools/bin/python -m build --outdir built clstats

cp clstats/examples/python/train_network.py .
try from-wheel built/*.whl
try from-git "git+file://$work/clstats"

cp built/* "$dist"
