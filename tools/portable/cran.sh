#!/usr/bin/env bash
# Checks the last commit as CRAN would, with conda-forge's R and compilers. ./dev package r does it with the system's.
source "$(dirname "$0")/common.sh"

from_conda r r-base r-cli r-cpp11 r-rcppeigen r-testthat r-withr qpdf
unset R_LIBS
export _R_CHECK_FORCE_SUGGESTS_=false
micromamba run --prefix "$tools/r" bash tools/package/r.sh "$tools/dist" check
