#' The preload manifest of opencltools
#'
#' A package's manifest lists the files and libraries that come first in each of its programs. It is a `.tsv` file, and
#' may have an `.rds` twin, which is read in its place. These functions have the arguments and results of their
#' namesakes in the package opencltools.
#'
#' @param manifest_relative_path The manifest's path from the package's `cl` folder.
#' @param source_package The name of an installed package.
#' @param manifest_path The path of the `.tsv` file, in place of those two.
#' @param manifest A data frame to use in place of the file's rows.
#' @param write Whether to write the two files.
#' @inheritParams load_kernel_source
#' @return `read_program_preload_manifest()` gives a data frame with a `rank`, a `kind` (`"file"` or `"library"`) and a
#'   `rel_path`, in order of rank. `load_program_preload()` gives the entries' text, with the class
#'   `opencltools_program_preload`. `write_program_preload_manifest()` gives the list in the `.rds` file, invisibly.
#' @examples
#' manifest <- read_program_preload_manifest()
#' manifest
#' cat(load_program_preload())
#' write_program_preload_manifest(manifest, tempfile(fileext = ".tsv"))
#' @export
read_program_preload_manifest <- function(manifest_relative_path = "program_preload_manifest.tsv",
                                          source_package = "clstats", manifest_path = NULL) {
  path <- manifest_path_of(manifest_relative_path, source_package, manifest_path)
  twin <- twin_path(path, "rds")
  if (!file.exists(twin)) return(read_manifest_rows(path))
  manifest <- checked_manifest(read_versioned(twin, "entries")$entries)
  if (file.exists(path) && !identical(manifest, tryCatch(read_manifest_rows(path), error = identity))) {
    warn(paste0(twin, " is used, but the .tsv beside it differs. Run write_program_preload_manifest() to use that."))
  }
  manifest
}

#' @rdname read_program_preload_manifest
#' @export
load_program_preload <- function(manifest_relative_path = "program_preload_manifest.tsv", source_package = "clstats",
                                 verbose = FALSE, manifest = NULL) {
  check_flag(verbose)
  path <- manifest_path_of(manifest_relative_path, source_package)
  manifest <- if (is.null(manifest)) read_program_preload_manifest(manifest_path = path) else checked_manifest(manifest)
  if (verbose) cat(sprintf("Preload %d: %s %s\n", manifest$rank, manifest$kind, manifest$rel_path), sep = "")
  text <- as_cl_text(.Call(C_read_preload, manifest, package_cl_path("", source_package)))
  structure(
    text,
    class = c("opencltools_program_preload", "character"), source_package = source_package,
    manifest_relative_path = manifest_relative_path, manifest_path = path, n_entries = nrow(manifest),
    nbytes_concatenated = nchar(text, "bytes"), verbose = verbose
  )
}

#' @rdname read_program_preload_manifest
#' @export
write_program_preload_manifest <- function(manifest = NULL, manifest_path = NULL, source_package = "clstats",
                                           manifest_relative_path = "program_preload_manifest.tsv", write = TRUE,
                                           verbose = FALSE) {
  check_flag(write)
  check_flag(verbose)
  path <- manifest_path_of(manifest_relative_path, source_package, manifest_path)
  entries <- if (is.null(manifest)) read_manifest_rows(path) else checked_manifest(manifest)
  twin <- list(
    version = 1L, generated_at = Sys.time(), source_package = source_package,
    manifest_relative_path = manifest_relative_path, manifest_path = path, entries = entries
  )
  if (write) {
    # A file that is being read already has these rows, and may have notes in further columns.
    if (!is.null(manifest)) .Call(C_write_manifest, path, entries)
    save_atomically(twin, twin_path(path, "rds"))
    if (verbose) message("Wrote ", path, " and its .rds twin.")
  }
  invisible(twin)
}

manifest_path_of <- function(manifest_relative_path, source_package, manifest_path = NULL) {
  check_string(manifest_relative_path)
  check_string(source_package)
  if (is.null(manifest_path)) return(file.path(package_cl_path("", source_package), manifest_relative_path))
  check_string(manifest_path)
  normalizePath(manifest_path, winslash = "/", mustWork = FALSE)
}

read_manifest_rows <- function(path) as.data.frame(.Call(C_read_manifest, path))

checked_manifest <- function(manifest) {
  columns <- c("rank", "kind", "rel_path")
  if (!is.list(manifest) || !all(columns %in% names(manifest)) || anyNA(manifest[columns], recursive = TRUE)) {
    stop("A manifest must be a data frame with the columns rank, kind and rel_path, and no NA in them.", call. = FALSE)
  }
  text <- lapply(manifest[columns], function(column) trimws(as.character(column)))
  ranks <- suppressWarnings(as.integer(text$rank))
  is_bad <- is.na(ranks) | ranks != suppressWarnings(as.double(text$rank))
  if (any(is_bad)) stop("A manifest's rank is a whole number from 1, not ", text$rank[is_bad][1], ".", call. = FALSE)
  as.data.frame(.Call(C_check_manifest, c(list(rank = ranks), text[-1])))
}
