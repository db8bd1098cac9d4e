.onLoad <- function(libname, pkgname) {
  # It warns of a home folder that does not exist, which the doctor reports in its turn.
  .Call(C_set_default_cache_folder, suppressWarnings(tools::R_user_dir("clstats", "cache")))
  if (nzchar(Sys.getenv("_R_CHECK_PACKAGE_NAME_"))) keep_to_check_limits()
}
