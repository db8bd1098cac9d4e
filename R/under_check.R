# R CMD check, of this package or of one that uses it, allows two cores and no files outside the temporary folder.
keep_to_check_limits <- function() {
  caches <- c(
    CLSTATS_CACHE_DIR = "clstats", POCL_CACHE_DIR = "pocl", CUDA_CACHE_PATH = "cuda", NEO_CACHE_DIR = "intel",
    MESA_SHADER_CACHE_DIR = "mesa"
  )
  caches[] <- file.path(tempdir(), paste0(caches, "-cache"))
  # PoCL renamed its limit in version 4.
  settings <- c(caches, OMP_THREAD_LIMIT = "2", POCL_MAX_PTHREAD_COUNT = "2", POCL_CPU_MAX_CU_COUNT = "2")
  unset <- settings[!nzchar(Sys.getenv(names(settings)))]
  if (length(unset) > 0) do.call(Sys.setenv, as.list(unset))
}
