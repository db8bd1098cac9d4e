# ./dev portable presses harder on these limits, with a driver that builds wide work-groups quickly.

test_that("a kernel that allows only narrow work-groups is built again for those", {
  folder <- dirname(workshop()$faulty)
  driver <- file.path(folder, "libnarrow.so")
  file.copy(compile_library(test_path("drivers", "limited.c"), folder), driver)
  output <- run_in_new_process(quote({
    a <- matrix(sqrt(1:6400), 80)
    stopifnot(identical(cl_sapply(1:300, function(i) i / 7), 1:300 / 7))
    writeLines(cl_last_run()$schedule)
    options(clstats.schedule = "item")
    stopifnot(all.equal(cl_sapply(1:80, function(j) a %*% a[, j]), a %*% a, tolerance = 1e-13))
    writeLines(grep("product", cl_last_run()$schedule, value = TRUE))
  }), installation(driver))
  expect_identical(output, c("a work-item per task, in groups of 16", "the library's matrix product"))
})

test_that("a model of 200 columns keeps to the 1,024 bytes of arguments that every device takes", {
  d <- as.data.frame(matrix(1, 300, 201))
  sources <- unlist(lapply(plan_of(1:3, function(i) coef(lm(V1 ~ ., d[-i, ]))), `[[`, "source"))
  formals <- regmatches(sources, regexpr("void run_tasks\\([^)]*", sources))
  expect_all(lengths(strsplit(formals, ",")) <= 1024 / 8)
})
