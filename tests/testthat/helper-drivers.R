# What the tests of faulty installations share: a folder, the faulty driver in it, and this machine's loader and PoCL.
workshop <- local({
  made <- NULL
  function() {
    testthat::skip_on_os(c("windows", "mac", "solaris"))
    if (is.null(made)) {
      folder <- tempfile("drivers")
      dir.create(folder)
      doctor <- withr::with_envvar(c(POCL_CACHE_DIR = file.path(folder, "pocl")), cl_doctor())
      made <<- list(
        folder = folder, faulty = compile_library(testthat::test_path("drivers", "faulty.c"), folder),
        loader = doctor$loader$path, pocl = with(doctor$drivers, path[grepl("pocl", library) & verdict == "healthy"])
      )
    }
    testthat::skip_if(!nzchar(made$loader) || length(made$pocl) == 0, "PoCL is not installed")
    testthat::skip_if(!file.exists(made$faulty), "the faulty driver needs a C compiler and OpenCL's headers")
    made
  }
})

compile_library <- function(source, folder) {
  library <- tempfile("library", folder, ".so")
  suppressWarnings(system2("cc", c("-shared -fPIC", shQuote(source), "-ldl -o", shQuote(library)), stderr = FALSE))
  library
}

faulty_driver <- function(fault) {
  path <- file.path(workshop()$folder, paste0("lib", fault, ".so"))
  file.copy(workshop()$faulty, path)
  path
}

# A new folder with a file for each argument, of exactly that text.
folder_of <- function(...) {
  folder <- tempfile("folder", workshop()$folder)
  dir.create(folder)
  files <- list(...)
  for (name in names(files)) cat(files[[name]], file = file.path(folder, name))
  folder
}

# The variables that give a process only these drivers, and these libraries first.
installation <- function(vendors, libraries = NULL) {
  c(
    OCL_ICD_VENDORS = vendors, OCL_ICD_FILENAMES = "", CLSTATS_DEVICE = "", REAL_DRIVER = workshop()$pocl[1],
    CLSTATS_CACHE_DIR = file.path(workshop()$folder, "cache"), POCL_CACHE_DIR = file.path(workshop()$folder, "pocl"),
    R_LD_LIBRARY_PATH = paste(c(libraries, R.home("lib")), collapse = ":"),
    LD_LIBRARY_PATH = paste(c(libraries, Sys.getenv("LD_LIBRARY_PATH")), collapse = ":") # conda's R ignores the former
  )
}

# In a new process, runs a job and then the doctor. Gives what they found, and what the process printed.
try_installation <- function(vendors, libraries = NULL, env = character()) {
  outcome <- withr::local_tempfile()
  settings <- replace(installation(vendors, libraries), names(env), env)
  printed <- run_without_bar(bquote(saveRDS(file = .(outcome), list(
    value = cl_sapply(1:3, function(i) i / 7), device = cl_last_run()$device, devices = cl_devices(),
    doctor = cl_doctor(), vendors = system("echo $OCL_ICD_VENDORS", intern = TRUE)
  ))), settings)
  if (!file.exists(outcome)) stop(paste(printed, collapse = "\n"))
  found <- c(readRDS(outcome), list(printed = paste(printed, collapse = "\n")))
  testthat::expect_identical(found$value, 1:3 / 7)
  testthat::expect_identical(found$doctor$chosen, found$device)
  testthat::expect_identical(found$vendors, vendors)
  found
}

expect_ran_on_pocl <- function(found) {
  usable <- found$devices[found$devices$usable, ]
  testthat::expect_identical(usable$name, found$device)
  testthat::expect_identical(usable$platform, "Portable Computing Language")
}

# A slow build would otherwise put a progress bar in the output.
run_without_bar <- function(code, env) {
  run_in_new_process(call("{", quote(options(cli.progress_show_after = Inf)), code), env)
}
