line_of <- function(library, ending = "\n") paste0(library, ending)
beside_pocl <- function(...) folder_of(pocl.icd = line_of(workshop()$pocl[1]), ...)

expect_named_fault <- function(found, file, fault) {
  drivers <- found$doctor$drivers
  is_it <- basename(drivers$file) == file
  expect_match(drivers$fault[is_it], fault)
  expect_true(nzchar(drivers$remedy[is_it]))
  expect_output(print(found$doctor), paste0(file, ": [^\n]*", fault))
  expect_identical(setdiff(drivers$verdict[!is_it & endsWith(drivers$file, ".icd")], "healthy"), character())
}

test_that("a sound installation runs without a word", {
  found <- try_installation(beside_pocl())
  expect_ran_on_pocl(found)
  expect_identical(found$printed, "")
  expect_identical(found$doctor$drivers$verdict[1], "healthy")
  expect_identical(found$doctor$devices[c("name", "extensions")], found$devices[c("name", "extensions")])
})

faults <- c(
  healthy = "could not make a context",
  not_icd = "not an OpenCL driver",
  zero_devices = "offers no devices",
  null_dispatch = "leaves clGetDeviceIDs empty",
  null_devinfo = "leaves clGetDeviceInfo empty",
  null_context = "leaves clCreateContext empty",
  short_11 = "has only OpenCL 1.1",
  no_fp64 = "no double precision",
  segv_platforms = "crashes while listing its platforms.*signal 11",
  segv_devices = "crashes while listing its devices.*signal 11",
  hang_platforms = "hangs while listing its platforms",
  hang_devices = "hangs while listing its devices"
)
for (fault in names(faults)) {
  test_that(paste("PoCL runs beside the driver", fault), {
    timeout <- c(CLSTATS_PROBE_TIMEOUT = if (startsWith(fault, "hang")) "1.5" else "")
    found <- try_installation(beside_pocl(faulty.icd = line_of(faulty_driver(fault))), env = timeout)
    expect_ran_on_pocl(found)
    expect_named_fault(found, "faulty.icd", faults[[fault]])
    if (fault != "zero_devices") expect_match(found$printed, "clstats is running on .* was left out")
  })
}

test_that("PoCL runs beside a faulty .icd file", {
  texts <- c(
    "library is missing" = line_of(file.path(workshop()$folder, "libabsent.so")),
    "it is empty" = "",
    "CRLF" = line_of(faulty_driver("healthy"), "\r\n"),
    "duplicate of .*pocl.icd" = line_of(workshop()$pocl[1])
  )
  for (fault in names(texts)) {
    found <- try_installation(beside_pocl(second.icd = texts[[fault]]))
    expect_ran_on_pocl(found)
    expect_named_fault(found, "second.icd", fault)
  }
})

test_that("a driver whose only .icd file has CRLF is used", {
  found <- try_installation(folder_of(pocl.icd = line_of(workshop()$pocl[1], "\r\n")))
  expect_ran_on_pocl(found)
  expect_named_fault(found, "pocl.icd", "CRLF")
})

test_that("with no driver, base R runs and the doctor names the package", {
  found <- try_installation(folder_of())
  expect_identical(found$device, "host")
  expect_identical(dim(found$devices), c(0L, ncol(cl_devices())))
  expect_output(print(found$doctor), "pocl-opencl-icd")
})

test_that("a device without fp64 is listed, and never given doubles", {
  found <- try_installation(folder_of(float.icd = line_of(faulty_driver("real_float_only"))))
  expect_identical(found$device, "host")
  expect_identical(as.list(found$devices[c("fp64", "usable", "fault")]), list(fp64 = FALSE, usable = FALSE, fault = ""))
  expect_match(found$printed, "no double precision")
})

test_that("a fault in a run is an error with its cause, and the next call works", {
  output <- run_without_bar(quote({
    kept <- cl_array(c(1, 2, 3))
    for (fault in c("build", "memory", "kernel")) {
      Sys.setenv(FAULT = fault)
      said <- tryCatch(cl_sapply(1:1e4, function(i, x) x[2] / i, kept)[1], error = conditionMessage)
      writeLines(gsub("\n", " ", said))
      Sys.unsetenv("FAULT")
      writeLines(toString(cl_sapply(1:2, function(i, x) x[2] / i, kept)))
    }
  }), installation(folder_of(faltering.icd = line_of(faulty_driver("real_faltering")))))
  expect_identical(output[c(2, 4, 6)], rep("2, 1", 3))
  expect_match(output[1], "does not build.*build log")
  expect_match(output[3], "out of memory")
  expect_match(output[5], "kernel faulted.*was lost")
})

test_that("a loader that is missing or incomplete is named", {
  libraries <- folder_of(libOpenCL.so = "")
  file.copy(workshop()$faulty, file.path(libraries, "libOpenCL.so.1"))
  found <- try_installation(beside_pocl(), libraries)
  expect_identical(found$device, "host")
  expect_match(found$printed, "lacks clGetPlatformIDs.*libopencl1")
  expect_match(found$doctor$loader$fault, "lacks clGetPlatformIDs")
})

test_that("a loader named only libOpenCL.so is found", {
  libraries <- folder_of(libOpenCL.so.1 = "")
  file.copy(workshop()$loader, file.path(libraries, "libOpenCL.so"))
  found <- try_installation(beside_pocl(faulty.icd = line_of(faulty_driver("segv_platforms"))), libraries)
  expect_ran_on_pocl(found)
  expect_identical(found$doctor$loader$path, file.path(libraries, "libOpenCL.so"))
})

test_that("an old loader, which cannot be kept from a faulty driver, is not called", {
  strings <- readBin(workshop()$loader, "character", 1e6)
  functions <- setdiff(grep("^cl[A-Z][A-Za-z]+$", strings, value = TRUE, useBytes = TRUE), "clGetKernelArgInfo")
  traps <- sprintf("void %s(void) { __builtin_trap(); }\n", grep("KHR$", functions, value = TRUE, invert = TRUE))
  libraries <- folder_of(loader.c = traps)
  file.rename(compile_library(file.path(libraries, "loader.c"), libraries), file.path(libraries, "libOpenCL.so.1"))
  found <- try_installation(beside_pocl(faulty.icd = line_of(faulty_driver("segv_platforms"))), libraries)
  expect_ran_on_pocl(found)
  expect_identical(dirname(found$doctor$loader$path), libraries)
})

test_that("caches that cannot be written cost only time", {
  blocked <- file.path(folder_of(file = ""), "file", "cache")
  found <- try_installation(beside_pocl(), env = c(CLSTATS_CACHE_DIR = blocked, POCL_CACHE_DIR = blocked))
  expect_ran_on_pocl(found)
  expect_output(print(found$doctor), "Set CLSTATS_CACHE_DIR.*Set POCL_CACHE_DIR")
})

test_that("eight processes share a cold cache, and a damaged one is rebuilt", {
  skip_without_device()
  skip_on_os("windows")
  cache <- withr::local_tempdir()
  code <- quote(cat(sum(cl_sapply(1:3, function(i) i^2)), cl_last_run()$compiled))
  job <- function(...) run_without_bar(code, c(CLSTATS_CACHE_DIR = cache))
  # R CMD check allows two cores.
  withr::local_envvar("_R_CHECK_LIMIT_CORES_" = "false")
  expect_match(unlist(parallel::mclapply(1:8, job, mc.cores = 8)), "^14 [01]$")
  expect_identical(job(), "14 0")
  truncate <- function(bytes) head(bytes, -1)
  zero_second_half <- function(bytes) replace(bytes, seq_along(bytes) > length(bytes) / 2, as.raw(0))
  for (damage in c(truncate, zero_second_half)) {
    for (file in dir(cache, full.names = TRUE, recursive = TRUE)) {
      writeBin(damage(readBin(file, "raw", file.size(file))), file)
    }
    expect_identical(job(), "14 1")
  }
})

test_that("a forked child runs in base R or refuses, with the remedy, and the parent carries on", {
  skip_without_device()
  skip_on_os("windows")
  withr::local_envvar(CLSTATS_DEVICE = "")
  x <- cl_array(c(1, 2))
  on_device <- cl_eval(x + 1)
  in_child <- function(i) {
    said <- capture_messages(value <- cl_sapply(1:3, function(j) j^2))
    rm(on_device, inherits = TRUE)
    gc()
    refusal <- tryCatch(cl_sapply(1:3, sqrt, .device = with(cl_devices(), name[usable][1])), error = conditionMessage)
    list(value, cl_last_run()$device, said, refusal)
  }
  for (outcome in parallel::mclapply(1:2, in_child, mc.cores = 2)) {
    expect_identical(outcome[1:2], list(c(1, 4, 9), "host"))
    expect_match(outcome[[3]], "running in base R.*forked.*makeCluster")
    expect_match(outcome[[4]], "forked.*makeCluster")
  }
  expect_identical(as.vector(on_device), c(2, 3))
  expect_like_sapply(1:3, function(j) j^2)
})
