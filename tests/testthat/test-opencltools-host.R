test_that("the device functions answer for this machine", {
  devices <- cl_devices()
  gpus <- devices[devices$type == "gpu", ]
  skip_if_not(any(devices$usable))
  expect_true(has_opencl())
  expect_true(verify_opencl_runtime())
  expect_true(opencl_fp64_available())
  expect_identical(gpu_names(), gpus$name)
  expect_identical(get_opencl_core_count(), if (nrow(gpus) == 0) 1L else sum(gpus$compute_units))
  info <- opencl_device_info(details = TRUE)
  expect_named(info, c(
    "ok", "reason", "platform_index", "device_index", "platform_vendor", "platform_name", "device_vendor",
    "device_name", "device_version", "driver_version", "device_type", "extension_cl_khr_fp64", "probe_fp64_ok",
    "selection_policy", "probe_failure_log", "candidates"
  ))
  expect_identical(info$candidates$device_name, devices$name)

  withr::defer(opencl_reset_device_selection())
  withr::local_envvar(NMATHOPENCL_DEVICE_INDEX = "99")
  expect_true(opencl_fp64_available())
  expect_null(expect_invisible(opencl_reset_device_selection()))
  expect_identical(
    opencl_device_info()[c("ok", "reason", "device_index")],
    list(ok = FALSE, reason = "no_devices_match_NMATHOPENCL_*_INDEX", device_index = -1L)
  )
  Sys.unsetenv("NMATHOPENCL_DEVICE_INDEX")
  expect_true(opencl_fp64_available(force = TRUE))
})

test_that("the first GPU with double precision is selected", {
  devices <- data.frame(
    name = c("cpu", "weak", "strong", "second"), type = c("cpu", "gpu", "gpu", "gpu"), platform = c("A", "B", "B", "B"),
    fp64 = c(TRUE, FALSE, TRUE, TRUE), usable = c(TRUE, FALSE, TRUE, TRUE), platform_version = "", platform_vendor = "",
    vendor = "", version = "", driver = ""
  )
  selected <- function() clstats:::select_device(devices)$info[c("platform_index", "device_index", "device_name")]
  expect_identical(selected(), list(platform_index = 1L, device_index = 1L, device_name = "strong"))
  withr::local_envvar(NMATHOPENCL_PLATFORM_INDEX = "0")
  expect_identical(selected()$device_name, "cpu")
})

test_that("with no driver they say so", {
  code <- "library(clstats); cat(has_opencl(), verify_opencl_runtime(), opencl_device_info()$reason, gpu_names())"
  said <- run_rscript(code, OCL_ICD_VENDORS = local_files(), OCL_ICD_FILENAMES = NA)
  expect_identical(trimws(said), "FALSE FALSE no_opencl_platforms")
})

test_that("the diagnosis functions need no argument, and agree with the report", {
  expect_output(report <- expect_invisible(diagnose_glmbayes()), "OpenCL")
  expect_named(report, c(
    "environment_info", "driver_status", "runtime_status", "env_diag", "opencl_runtime_probe", "opencl_enabled"
  ))
  expect_identical(report$opencl_enabled, has_opencl())
  info <- detect_environment_and_gpus()
  expect_identical(info, report$environment_info)
  expect_named(info, c("environment", "nvidia", "amd", "intel"))
  expect_identical(detect_or_install_gpu_drivers(), report$driver_status)
  expect_identical(detect_compute_runtimes(info), report$runtime_status)
  expect_identical(check_runtime_env(), report$env_diag)
})

test_that("a driver is filed under its own vendor", {
  doctor <- list(
    environment = "linux", opencl_headers = "",
    gpus = data.frame(vendor = c("amd", "intel"), name = c("Radeon", "Arc")),
    runtimes = data.frame(name = character(), path = character()),
    drivers = data.frame(
      file = "/etc/amdocl64.icd", library = "libamdocl64.so", path = "/opt/rocm/lib/libamdocl64.so",
      verdict = "healthy", fault = "", remedy = ""
    ),
    findings = data.frame(subject = "Arc", fault = "no driver", remedy = "install one")
  )
  drivers <- clstats:::drivers_by_vendor(doctor)$drivers
  expect_identical(drivers$amd, list(installed = TRUE, issues = character(), actions = character()))
  expect_identical(drivers$intel, list(installed = FALSE, issues = "no driver", actions = "install one"))
  runtimes <- clstats:::runtimes_by_vendor(doctor)
  expect_false(runtimes$runtimes$nvidia$opencl$installed)
  missing_folders <- function() check_runtime_env(runtimes)$diagnostics$amd$opencl$missing_lib_dirs
  withr::local_envvar(LD_LIBRARY_PATH = "/opt")
  expect_identical(missing_folders(), "/opt/rocm/lib")
  Sys.setenv(LD_LIBRARY_PATH = "/opt/rocm/lib/")
  expect_identical(missing_folders(), character())
})

test_that("the add_to functions change this process, print a line that works, and edit no file", {
  skip_on_os("windows")
  home <- local_files()
  path <- Sys.getenv("PATH")
  withr::local_envvar(HOME = home, PATH = path, LD_LIBRARY_PATH = "")
  odd <- "/it's $here"
  line <- capture.output(add_to_libpath_linux(odd))[2]
  expect_identical(Sys.getenv("LD_LIBRARY_PATH"), odd)
  script <- paste("LD_LIBRARY_PATH=/a;", line, "; printenv LD_LIBRARY_PATH")
  expect_identical(system2("sh", c("-c", shQuote(script)), stdout = TRUE), paste0("/a:", odd))
  for (turn in 1:2) expect_output(expect_null(add_to_path_linux("/one")), "export PATH=")
  expect_output(add_to_path_windows("/two"), "SetEnvironmentVariable.*;/two")
  expect_identical(Sys.getenv("PATH"), paste0(path, ":/one:/two"))
  expect_length(list.files(home, all.files = TRUE, no.. = TRUE), 0)
})

run_configure <- function(package) {
  withr::local_dir(package)
  expect_identical(system2("./configure", stdout = FALSE), 0L)
  readLines("src/Makevars")[-1]
}

test_that("use_opencl_configure() writes scripts that never fail", {
  skip_on_os("windows")
  package <- local_files(broken = "CC = false")
  expect_identical(use_opencl_configure(package), file.path(package, c("configure", "configure.win")))
  expect_length(suppressMessages(use_opencl_configure(package)), 0)
  if (r_finds_opencl_headers() && length(Sys.glob("/usr/lib/*/libOpenCL.so")) > 0) {
    expect_identical(run_configure(package), c("PKG_CPPFLAGS = -DUSE_OPENCL", "PKG_LIBS = -lOpenCL"))
  }
  withr::local_envvar(R_MAKEVARS_USER = file.path(package, "broken"))
  expect_identical(run_configure(package), c("PKG_CPPFLAGS = ", "PKG_LIBS = "))
})

test_that("port_to_opencl_configure() keeps the package's own flags", {
  skip_on_os("windows")
  own <- c("PKG_LIBS = -lm \\", "  -lz", "PKG_CXXFLAGS += -g")
  for (backup in c(TRUE, FALSE)) {
    package <- local_files("src/Makevars" = own)
    expect_warning(port_to_opencl_configure(package, backup), "+=", fixed = TRUE)
    expect_identical(file.exists(file.path(package, "src", "Makevars")), !backup)
    written <- run_configure(package)
    expect_match(written[1], "^PKG_LIBS =.* -lm \\\\$")
    expect_identical(written[2:3], own[2:3])
    expect_identical(readLines(file.path(package, "src", "Makevars.in")), own)
  }
  expect_error(port_to_opencl_configure(package), "already exists")
})
