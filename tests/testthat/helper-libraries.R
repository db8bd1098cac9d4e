# Writes files, each given as lines, into a folder that lasts as long as the calling test. Its name has a space.
local_files <- function(..., ending = "\n", .envir = parent.frame()) {
  root <- file.path(normalizePath(withr::local_tempdir(.local_envir = .envir)), "my files")
  dir.create(root)
  files <- list(...)
  for (name in names(files)) {
    dir.create(dirname(file.path(root, name)), recursive = TRUE, showWarnings = FALSE)
    writeBin(charToRaw(paste0(files[[name]], ending, collapse = "")), file.path(root, name))
  }
  root
}

read_bytes <- function(path) rawToChar(readBin(path, "raw", file.size(path)))

# The files of a package as opencltools' users lay it out.
ported_files <- list(
  "ported/DESCRIPTION" = c("Package: ported", "Version: 1.0"),
  "ported/cl/program_preload_manifest.tsv" = c("rank\tkind\trel_path", "5\tlibrary\tshims", "1\tfile\tOPENCL.cl"),
  "ported/cl/OPENCL.cl" = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable",
  "ported/cl/shims/hidden.cl" = "#define attribute_hidden",
  "ported/cl/lib/Head.cl" = c(
    "// @source_type: h", "// @source_origin: Head.h", "// @provides: twice, quad", "#define twice Rf_twice",
    "double twice(double x);", "double quad(double x);", "attribute_hidden double inner(void);"
  ),
  "ported/cl/lib/twice.cl" = c(
    "// @source_type: c", "// @depends: Head", "// @provides: twice", "double twice(double x) { return 2 * x; }"
  ),
  "ported/cl/lib/quad.cl" = c(
    "//@depends twice", "//@provides: quad", "double quad(double x) { return twice(twice(x)); }"
  ),
  "ported/cl/lib/idle.cl" = c("// @depends:", "// @provides: idle", "double idle(void) { return 0; }"),
  "ported/cl/lib/kernel_dependency_index.tsv" = c(
    "stem\tall_depends", "Head\t", "idle\t", "twice\tHead", "quad\tHead, twice"
  ),
  "ported/cl/src/plain.cl" = c(
    "// idle() is not called.", "#pragma OPENCL FP_CONTRACT OFF",
    "__kernel void k(__global double* x) { x[get_global_id(0)] = quad(x[get_global_id(0)]); }"
  ),
  "ported/cl/src/tagged.cl" = c(
    "// @all_depends_lib: quad, Head, twice", "__kernel void k(__global double* x) { *x = quad(*x); }"
  )
)

# Makes R find that package, and gives its cl folder.
local_ported_package <- function(ending = "\n", .envir = parent.frame()) {
  root <- do.call(local_files, c(ported_files, ending = ending, .envir = .envir))
  withr::local_libpaths(root, "prefix", .local_envir = .envir)
  file.path(root, "ported", "cl")
}

shard_lines <- function(stem) ported_files[[paste0("ported/cl/lib/", stem, ".cl")]]

# Runs R code in a fresh process, and gives what it prints.
run_rscript <- function(code, ...) {
  withr::local_envvar(R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep), ...)
  system2(file.path(R.home("bin"), "Rscript"), c("-e", shQuote(code)), stdout = TRUE, stderr = TRUE)
}

# conda's compilers do not see the system's headers.
r_finds_opencl_headers <- function() {
  compiler <- tools::Rcmd(c("config", "CC"), stdout = TRUE)
  system(paste(compiler, "-E -"), input = "#include <CL/cl.h>", ignore.stdout = TRUE, ignore.stderr = TRUE) == 0
}

# Runs R CMD with a quick compiler, and fails with its output.
expect_r_cmd <- function(..., variables = character()) {
  makevars <- withr::local_tempfile(lines = c("CFLAGS = -O0", "CXXFLAGS = -O0", "CXX14FLAGS = -O0", variables))
  withr::local_envvar(R_MAKEVARS_USER = makevars, R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep))
  output <- suppressWarnings(system2(file.path(R.home("bin"), "R"), c("CMD", ...), stdout = TRUE, stderr = TRUE))
  expect(is.null(attr(output, "status")), paste(output, collapse = "\n"))
}
