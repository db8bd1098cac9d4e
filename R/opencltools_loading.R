#' Load OpenCL C as opencltools does
#'
#' These have the arguments and results of their namesakes in the package opencltools, and need no OpenCL. New code can
#' leave all this to [cl_kernel()].
#'
#' A *library* is a folder of `.cl` files, its *shards*, whose `@depends` tags give their order. A *launcher* is a file
#' of kernels, with a tag that lists the shards it needs. The launcher's code is read too: if its tag or a shard's is
#' stale, there is a warning, and what is missing is loaded as well. A launcher whose only tag is `@library_deps` gets
#' the shards that its code needs.
#'
#' @param relative_path,subdir,kernel_relative_path,library_subdir Paths from the `cl` folder of an installed package.
#' @param package,kernel_package,library_package The names of installed packages.
#' @param verbose Whether to say what is done.
#' @param kernel_path The path of a launcher.
#' @param library_dir The path of a library.
#' @param depends_tag The name of the launcher's tag, without its `@`.
#' @param index A result of [write_kernel_dependency_index()]. By default the library's `.rds` index is read, or else
#'   its `.tsv`.
#' @return `load_kernel_source()` gives a file's text, and `load_kernel_library()` that of all the shards in order.
#'
#'   The other two give, invisibly, the text of the launcher's shards, with the class `nmathopencl_concatenated_lib` and
#'   the attributes `stems_requested`, `stems_loaded`, `kernel_path`, `library_dir`, `depends_tag` and
#'   `nbytes_concatenated`. It prints as a summary.
#' @examples
#' nchar(load_kernel_source("nmath/normal.cl"))
#' nchar(load_kernel_library("nmath"))
#'
#' launcher <- tempfile(fileext = ".cl")
#' writeLines(c(
#'   "// @library_deps: nmath",
#'   "__kernel void k(__global double* x) { *x = dnorm(*x, 0, 1, 0); }"
#' ), launcher)
#' print(load_library_for_kernel(launcher, system.file("cl", "nmath", package = "clstats")))
#' @export
load_kernel_source <- function(relative_path, package = "clstats") {
  check_string(relative_path)
  check_string(package)
  path <- package_cl_path(relative_path, package)
  text <- as_cl_text(.Call(C_read_cl_text, path))
  if (!nzchar(text)) message(path, " has no text.")
  text
}

#' @rdname load_kernel_source
#' @export
load_kernel_library <- function(subdir, package = "clstats", verbose = FALSE) {
  check_string(subdir)
  check_string(package)
  check_flag(verbose)
  path <- package_cl_path(subdir, package)
  if (dir.exists(path) && length(list.files(path, "\\.cl$")) == 0) {
    message(path, " has no .cl files.")
    return("")
  }
  library <- .Call(C_read_whole_library, path)
  if (verbose) writeLines(c(paste("Load order of", path), sprintf("%4d %s", seq_along(library$stems), library$stems)))
  as_cl_text(library$text)
}

#' @rdname load_kernel_source
#' @export
load_library_for_kernel <- function(kernel_path, library_dir, depends_tag = "all_depends", index = NULL) {
  kernel_path <- existing_paths(kernel_path, one = TRUE)
  library_dir <- existing_paths(library_dir, folders = TRUE, one = TRUE)
  check_string(depends_tag)
  subset <- find_subset(kernel_path, library_dir, depends_tag, index_of(library_dir, index), known_failures_path())
  shards <- gsub("\r\n?", "\n", shard_texts(library_dir, subset$stems), useBytes = TRUE)
  text <- paste(sub("\n$", "", shards, useBytes = TRUE), collapse = "\n\n")
  invisible(concatenated_library(text, subset, kernel_path, library_dir, depends_tag))
}

#' @rdname load_kernel_source
#' @export
load_library_for_kernel_cross_package <- function(kernel_relative_path, # nolint: object_length_linter.
                                                  kernel_package, library_subdir, library_package,
                                                  depends_tag = "all_depends_nmath") {
  check_string(kernel_relative_path)
  check_string(kernel_package)
  check_string(library_subdir)
  check_string(library_package)
  check_string(depends_tag)
  kernel_path <- package_cl_path(kernel_relative_path, kernel_package)
  invisible(load_installed_subset(kernel_path, package_cl_path(library_subdir, library_package), depends_tag, stop))
}

#' @rdname load_kernel_source
#' @param x A result of a loader.
#' @param ... Ignored.
#' @param max_provides_symbols_per_shard How many of a shard's names to show. `NA` or a negative number shows all.
#' @export
print.nmathopencl_concatenated_lib <- function(x, ..., max_provides_symbols_per_shard = 80L) {
  warn_of_others(...)
  stems <- attr(x, "stems_loaded")
  cat(
    "<OpenCL library subset> ", length(stems), " shards, ", attr(x, "nbytes_concatenated"), " bytes\n",
    "Kernel:  ", attr(x, "kernel_path"), "\nLibrary: ", attr(x, "library_dir"), "\n",
    "@", attr(x, "depends_tag"), ": ", toString(attr(x, "stems_requested")), "\n", sep = ""
  )
  most <- max_provides_symbols_per_shard
  if (is.na(most) || most < 0) most <- Inf
  for (stem in stems) {
    path <- shard_path(attr(x, "library_dir"), stem)
    provides <- if (file.exists(path)) .Call(C_read_cl_tag, path, "provides")
    if (length(provides) > most) provides <- c(provides[seq_len(most)], paste("and", length(provides) - most, "more"))
    cat(strwrap(paste0(stem, if (length(provides) > 0) ": ", toString(provides)), indent = 2, exdent = 4), sep = "\n")
  }
  invisible(x)
}

package_cl_path <- function(relative_path, package) {
  root <- system.file(package = package)
  if (!nzchar(root)) stop("The package ", package, " is not installed.", call. = FALSE)
  path <- system.file("cl", relative_path, package = package)
  if (!nzchar(path)) stop("The package ", package, " has no cl/", relative_path, " in ", root, ".", call. = FALSE)
  normalizePath(path, winslash = "/")
}

# Comments in old code are often Latin-1, and R's string functions refuse them if they are called UTF-8.
as_cl_text <- function(text) {
  Encoding(text) <- if (validUTF8(text)) "UTF-8" else "latin1"
  text
}

shard_path <- function(library_dir, stems) file.path(library_dir, sprintf("%s.cl", stems))

shard_texts <- function(library_dir, stems) {
  vapply(shard_path(library_dir, stems), function(path) .Call(C_read_cl_text, path), "", USE.NAMES = FALSE)
}

warn <- function(text, ...) warning(text, call. = FALSE)

# `on_missing` is told of stems that have no file.
find_subset <- function(kernel_paths, library_dir, depends_tag, index, known_failures, on_missing = warn) {
  subset <- .Call(C_find_subset, kernel_paths, library_dir, depends_tag, index$stems_ordered, known_failures)
  for (text in subset$missing) on_missing(text, call. = FALSE)
  for (text in subset$warnings) warn(text)
  subset
}

load_installed_subset <- function(kernel_path, library_dir, depends_tag, on_missing) {
  index <- .Call(C_read_index, index_paths(library_dir)[["tsv"]])
  subset <- find_subset(kernel_path, library_dir, depends_tag, index, NULL, on_missing)
  if (length(subset$stems) == 0) message(kernel_path, " lists no stems in @", depends_tag, ".")
  text <- paste0(shard_texts(library_dir, subset$stems), "\n\n", collapse = "", recycle0 = TRUE)
  concatenated_library(text, subset, kernel_path, library_dir, depends_tag)
}

concatenated_library <- function(text, subset, kernel_path, library_dir, depends_tag) {
  structure(
    as_cl_text(text),
    class = c("nmathopencl_concatenated_lib", "character"), stems_requested = subset$requested,
    stems_loaded = subset$stems, kernel_path = kernel_path, library_dir = library_dir, depends_tag = depends_tag,
    nbytes_concatenated = nchar(text, "bytes")
  )
}
