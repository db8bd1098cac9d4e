# R CMD check, of this package or of one that uses it, allows two cores and no files outside the temporary folder.
.onLoad <- function(libname, pkgname) {
  if (!nzchar(Sys.getenv("_R_CHECK_PACKAGE_NAME_"))) return()
  caches <- c(CLSTATS_CACHE_DIR = "clstats", POCL_CACHE_DIR = "pocl", CUDA_CACHE_PATH = "cuda")
  caches[] <- file.path(tempdir(), paste0(caches, "-cache"))
  # PoCL renamed its limit in version 4.
  settings <- c(caches, OMP_THREAD_LIMIT = "2", POCL_MAX_PTHREAD_COUNT = "2", POCL_CPU_MAX_CU_COUNT = "2")
  unset <- settings[!nzchar(Sys.getenv(names(settings)))]
  if (length(unset) > 0) do.call(Sys.setenv, as.list(unset))
}
