library(testthat)
library(clstats)

# Building every test's kernels takes several minutes, so CRAN runs a sample of the files.
sampled <- c("apply", "check", "eval", "glm", "gpumagic", "kernel", "opencltools-files", "random")
on_cran <- !isTRUE(as.logical(Sys.getenv("NOT_CRAN")))
test_check("clstats", filter = if (on_cran) paste0("^(", paste(sampled, collapse = "|"), ")$"))
