skip_on_cran()

test_that("the example package installs, and runs with a driver and without", {
  example <- test_path("..", "..", "examples", "gammacl")
  skip_if_not(dir.exists(example) && opencl_fp64_available())
  work <- local_files()
  file.copy(example, work, recursive = TRUE)
  library <- withr::local_tempdir()
  expect_r_cmd("INSTALL", "--no-docs", "--no-test-load", "-l", shQuote(library), shQuote(file.path(work, "gammacl")))
  withr::local_libpaths(library, "prefix")
  code <- "
    x <- c(0, 1:300, NA)
    gives <- function(...) tryCatch(gammacl::dgamma_opencl(x, 2L, 3, TRUE, ...), error = conditionMessage)
    agrees <- function(...) isTRUE(all.equal(gives(...), dgamma(x, 2, scale = 3, log = TRUE), tolerance = 1e-13))
    cat(agrees(), agrees(use_opencl = FALSE), agrees(use_opencl = TRUE), '')
    clstats::cl_use_device('host')
    cat(agrees(), substr(gives(use_opencl = TRUE), 1, 31))"
  expect_identical(run_rscript(code), "TRUE TRUE TRUE TRUE OpenCL C needs an OpenCL device")
  without_drivers <- run_rscript(code, OCL_ICD_VENDORS = work, OCL_ICD_FILENAMES = NA)
  expect_identical(without_drivers, "TRUE TRUE FALSE TRUE OpenCL C needs an OpenCL device")
})

# Compiles one file against the installed headers, and gives its function `run`.
local_routine <- function(name, code, flags = "", libraries = "", .envir = parent.frame()) {
  withr::local_dir(withr::local_tempdir(.local_envir = .envir))
  writeLines(code, name)
  headers <- paste0("-I", shQuote(system.file("include", package = "clstats")))
  expect_r_cmd("SHLIB", name, variables = c(
    paste("PKG_CPPFLAGS =", headers, flags), paste("PKG_LIBS =", opencltoolsLdFlags(), libraries)
  ))
  library <- dyn.load(normalizePath(paste0(tools::file_path_sans_ext(name), .Platform$dynlib.ext)))
  getNativeSymbolInfo("run", library)
}

test_that("the C interface loads text, and says why it cannot", {
  local_ported_package()
  run <- local_routine("from_c.c", '
    #include <Rinternals.h>
    #include <clstats/kernel.h>
    #include <opencltools/opencltools_capi.h>
    static SEXP take(const char* text) {
      SEXP value = mkString(text ? text : opencltools_last_error());
      opencltools_free_cstr(text);
      return value;
    }
    SEXP run(void) {
      SEXP out = PROTECT(allocVector(VECSXP, 8));
      const char *kernel = "src/tagged.cl", *tag = "all_depends_lib";
      SET_VECTOR_ELT(out, 0, take(opencltools_load_kernel_source("lib/idle.cl", "ported")));
      SET_VECTOR_ELT(out, 1, take(opencltools_load_kernel_library("lib", "ported", 0)));
      SET_VECTOR_ELT(out, 2, take(opencltools_load_library_for_kernel(kernel, "lib", "ported", tag)));
      SET_VECTOR_ELT(out, 3, take(
        opencltools_load_library_for_kernel_cross_package(kernel, "ported", "lib", "ported", tag)));
      SET_VECTOR_ELT(out, 4, take(opencltools_load_program_preload("program_preload_manifest.tsv", "ported", 0)));
      SET_VECTOR_ELT(out, 5, take(opencltools_load_kernel_source("a.cl", "absent")));
      SET_VECTOR_ELT(out, 6, take(opencltools_load_kernel_source(NULL, "ported")));
      opencltools_opencl_reset_fp64_selection();
      SET_VECTOR_ELT(out, 7, ScalarInteger(1000 * clstats_get_api()->version + 100 * opencltools_api_version() +
                                           10 * opencltools_has_opencl() + opencltools_opencl_fp64_available(0)));
      UNPROTECT(1);
      return out;
    }')
  subset <- load_library_for_kernel_cross_package("src/tagged.cl", "ported", "lib", "ported", "all_depends_lib")
  expect_identical(.Call(run), list(
    load_kernel_source("lib/idle.cl", "ported"), load_kernel_library("lib", "ported"), as.character(subset),
    as.character(subset), as.character(load_program_preload(source_package = "ported")),
    "The package absent is not installed.", "load_kernel_source() was given a null pointer.",
    1100L + 10L * has_opencl() + opencl_fp64_available()
  ))
})

test_that("the C++ interface serves code written for opencltools", {
  loader <- Sys.glob("/usr/lib/*/libOpenCL.so.1")
  rcpp <- system.file("include", package = "Rcpp")
  skip_if_not(nzchar(rcpp) && length(loader) == 1 && r_finds_opencl_headers() && opencl_fp64_available())
  loadNamespace("Rcpp")
  local_ported_package()
  flags <- paste0("-DUSE_OPENCL -DRCPP_NO_MODULES -DRCPP_NO_SUGAR -I", shQuote(rcpp))
  run <- local_routine("from_cpp.cpp", flags = flags, libraries = loader, code = '
    #include <opencltools/openclPort.h>
    using namespace openclPort;
    extern "C" SEXP run(SEXP matrix) {
      BEGIN_RCPP
      std::vector<std::string> errors;
      try { load_kernel_source("a.cl", "absent"); } catch (const std::runtime_error& e) { errors.push_back(e.what()); }
      try { read_program_preload_manifest("no"); } catch (const std::runtime_error& e) { errors.push_back(e.what()); }
      const auto entries = read_program_preload_manifest("program_preload_manifest.tsv", "ported");
      const OpenCLFp64DeviceCache& selected = opencl_fp64_selection();
      auto device = static_cast<cl_device_id>(selected.device);
      cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
      const OpenCLConfig config = configureOpenCL(context, device);
      clReleaseContext(context);
      return Rcpp::List::create(
        errors, load_program_preload_entries(entries, "ported"), flattenMatrix(matrix), config.buildOptions,
        opencl_read_device_info_str(device, CL_DEVICE_NAME), selected.device_name,
        opencl_read_platform_info_str(static_cast<cl_platform_id>(selected.platform), 0), detect_num_gpus_internal());
      END_RCPP
    }')
  result <- .Call(run, matrix(1:4, 2))
  expect_match(paste(result[[1]], collapse = " "), "absent is not installed.*cl/no:")
  name <- opencl_device_info()$device_name
  expect_identical(result[-1], list(
    as.character(load_program_preload(source_package = "ported")), c(1, 2, 3, 4), "-DHAVE_EXPM1=1 -DHAVE_LOG1P=1",
    name, name, "unknown", length(gpu_names())
  ))
})
