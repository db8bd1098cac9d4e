#!/usr/bin/env bash
# Builds the R tarball, checks it as CRAN would with a driver and without, and runs the demo from it and from a git URL.
#
#   r.sh DIST [check]
#
# With `check`, it stops after the check with a driver.
source "$(dirname "$0")/common.sh"

# R's own flags include -g, which makes the build much slower.
export MAKEFLAGS="$MAKEFLAGS CXX20FLAGS=-O2"
unset NOT_CRAN

# Nothing here needs the network. R finds its repositories in two ways, and both lead to an empty local one.
export _R_CHECK_CRAN_INCOMING_REMOTE_=false _R_CHECK_SYSTEM_CLOCK_=false
export R_PROFILE_USER=$work/profile.R R_REPOSITORIES=$work/repositories
mkdir -p empty/src/contrib
touch empty/src/contrib/PACKAGES
echo "options(repos = c(CRAN = 'file://$work/empty'))" >profile.R
printf 'menu_name\tURL\tdefault\tsource\twin.binary\tmac.binary\n' >repositories
for name in CRAN BioC{soft,ann,exp}; do
  printf '%s\t%s\t%s\tTRUE\tTRUE\tFALSE\tFALSE\n' "$name" "$name" "file://$work/empty" >>repositories
done

# check FOLDER [WRAPPER...]
check() {
  mkdir "$1"
  "${@:2}" R CMD check --as-cran --no-manual --output="$1" --library=from-tarball --install=check:install.log ./*.tar.gz
  if grep 'Status:.*WARNING' "$1/clstats.Rcheck/00check.log"; then exit 1; fi
}

run_demo() {
  R_LIBS=$work/$1 Rscript -e 'demo(likelihood, "clstats", .libPaths()[1], ask = FALSE, echo = FALSE)' \
    -e 'stopifnot(cl_last_run()$device != "host")'
}

R CMD build clstats
mkdir from-tarball from-git
export _R_SHLIB_BUILD_OBJECTS_SYMBOL_TABLES_=true # The checks share this installation, and read its symbols.
R CMD INSTALL --library=from-tarball clstats_*.tar.gz 2>&1 | tee install.log
run_demo from-tarball

check with-driver
[[ ${2:-} != check ]] || exit 0
check without-driver sh "$work/clstats/tools/without-opencl.sh"
grep 'no usable OpenCL device' without-driver/clstats.Rcheck/tests/testthat.Rout

Rscript -e "remotes::install_git('file://$work/clstats', lib = 'from-git', dependencies = FALSE, upgrade = 'never')"
run_demo from-git

cp clstats_*.tar.gz "$dist"
