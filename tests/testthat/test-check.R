test_that("every export has a help page with an example", {
  pages <- tools::Rd_db("clstats")
  skip_if(length(pages) == 0, "the package was installed without its help")
  sections <- function(page, tag) page[vapply(page, attr, "", "Rd_tag") == tag]
  with_example <- Filter(function(page) length(sections(page, "\\examples")) > 0, pages)
  documented <- unlist(lapply(with_example, sections, "\\alias"))
  functions <- grep("^\\.__", getNamespaceExports("clstats"), value = TRUE, invert = TRUE)
  expect_identical(setdiff(functions, documented), character())
})

test_that("under R CMD check, threads are limited, and a job leaves nothing in the home folder", {
  skip_without_device()
  skip_on_os("windows")
  home <- withr::local_tempdir()
  unset <- c("XDG_CACHE_HOME", "CLSTATS_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH", "OMP_THREAD_LIMIT")
  settings <- c(HOME = home, "_R_CHECK_PACKAGE_NAME_" = "other", setNames(rep(NA, length(unset)), unset))
  job <- quote(cat(cl_sapply(1:2, function(i) i / 4), Sys.getenv("OMP_THREAD_LIMIT")))
  expect_identical(tail(run_in_new_process(job, settings), 1), "0.25 0.5 2")
  expect_identical(list.files(home, all.files = TRUE, recursive = TRUE), character())
})

test_that("the cache is in R's folder for this package, unless a variable names another", {
  folder <- withr::local_tempdir()
  cache_with <- function(chosen) {
    settings <- c(R_USER_CACHE_DIR = folder, CLSTATS_CACHE_DIR = chosen, CLSTATS_PROBE_TIMEOUT = "0")
    run_in_new_process(quote(writeLines(cl_doctor()$cache)), c(settings, "_R_CHECK_PACKAGE_NAME_" = NA))
  }
  expect_identical(cache_with(NA), file.path(folder, "R", "clstats"))
  expect_identical(cache_with(folder), folder)
})
