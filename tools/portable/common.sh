# shellcheck shell=bash
# How each script here starts: at the root of the checkout, with what it installs and builds in $tools.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
tools=$PWD/build/portable
mkdir -p "$tools"
export jobs=${JOBS:-$(getconf _NPROCESSORS_ONLN)}

# from_conda FOLDER PACKAGE... installs them in $tools/FOLDER, once.
from_conda() {
  [[ -d $tools/$1/conda-meta ]] && return
  if ! command -v micromamba >/dev/null; then
    echo "This check installs ${*:2} from conda-forge. Install micromamba, and run it again." >&2
    exit 1
  fi
  micromamba create --quiet --yes --prefix "$tools/$1" --channel conda-forge "${@:2}" >&2
}
