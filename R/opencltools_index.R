#' The dependency index of opencltools, and copies of a library
#'
#' These have the arguments and results of their namesakes in the package opencltools.
#'
#' `write_kernel_dependency_index()` writes `kernel_dependency_index.rds`, and a `.tsv` file beside it. The order is the
#' same in every locale. `extract_library_subset()` copies the shards that some launchers need, and the index.
#' `stage_kernel_dependency_sort()` copies the shards to `sorted/`, numbered in load order, or to `unresolved/`, and
#' writes a `.csv` file about each folder.
#'
#' @inheritParams load_kernel_source
#' @param tags A result of [attach_kernel_dependency_tags()], in place of `library_dir`.
#' @param output_path Where to write the `.rds` file. By default it goes in the library.
#' @param write Whether to write the two files.
#' @param kernel_paths The paths of launchers.
#' @param dest_dir A folder. If it does not exist, there is a warning and nothing is copied.
#' @param output_dir A folder to create.
#' @param overwrite Whether to replace existing files. In `output_dir`, only those of an earlier staging are removed.
#' @return `write_kernel_dependency_index()` gives the index, invisibly: a list with `version`, `generated_at`,
#'   `library_dir`, `library_name`, `stems_ordered`, `load_order`, `depends`, `all_depends` and `n_files`.
#'
#'   `extract_library_subset()` gives, invisibly, a data frame of class `nmathopencl_lib_extract_df`, with each file's
#'   `stem`, `source`, `dest`, and whether it was `copied`.
#'
#'   `stage_kernel_dependency_sort()` gives a list with `sorted` and `unresolved`, as [attach_kernel_dependency_tags()]
#'   does, and `sorted_dir` and `unresolved_dir`.
#' @examples
#' nmath <- system.file("cl", "nmath", package = "clstats")
#' index <- write_kernel_dependency_index(nmath, write = FALSE)
#' index$all_depends$normal
#'
#' launcher <- tempfile(fileext = ".cl")
#' writeLines("// @all_depends: conventions", launcher)
#' dir.create(subset <- tempfile())
#' print(extract_library_subset(launcher, nmath, subset, index = index))
#'
#' head(stage_kernel_dependency_sort(nmath, tempfile())$sorted$file)
#' @export
write_kernel_dependency_index <- function(library_dir = NULL, tags = NULL, output_path = NULL, write = TRUE,
                                          verbose = FALSE) {
  check_flag(write)
  check_flag(verbose)
  if (is.null(tags) && is.null(library_dir)) stop("Give `library_dir` or `tags`.")
  if (!is.null(tags)) {
    if (!is.list(tags) || !is.logical(tags$ok)) stop("`tags` must be a result of attach_kernel_dependency_tags().")
    if (!isTRUE(tags$ok)) stop("`tags` has no load order, so there can be no index. ", tags$message)
    if (is.null(library_dir)) library_dir <- tags$library_dir
  }
  library_dir <- existing_paths(library_dir, folders = TRUE, one = TRUE)
  if (!is.null(tags) && library_dir != normalizePath(tags$library_dir, winslash = "/", mustWork = FALSE)) {
    stop("`tags` is for ", tags$library_dir, ", which differs from `library_dir`, ", library_dir, ".")
  }
  if (is.null(output_path)) output_path <- index_paths(library_dir)[["rds"]]
  check_string(output_path)

  rows <- .Call(C_compute_index, library_dir)
  stems <- rows$stems_ordered
  index <- list(
    version = 1L, generated_at = Sys.time(), library_dir = library_dir, library_name = basename(library_dir),
    stems_ordered = stems, load_order = stats::setNames(seq_along(stems), stems),
    depends = stats::setNames(.Call(C_describe_library, library_dir)$depends, stems),
    all_depends = stats::setNames(rows$all_depends, stems), n_files = length(stems)
  )
  if (write) {
    .Call(C_write_index, twin_path(path.expand(output_path), "tsv"), stems, rows$all_depends)
    save_atomically(index, output_path)
    if (verbose) message("Wrote ", output_path, " and its .tsv twin, for ", length(stems), " shards.")
  }
  invisible(index)
}

#' @rdname write_kernel_dependency_index
#' @export
extract_library_subset <- function(kernel_paths, library_dir, dest_dir, depends_tag = "all_depends", index = NULL,
                                   overwrite = FALSE) {
  kernel_paths <- existing_paths(kernel_paths)
  library_dir <- existing_paths(library_dir, folders = TRUE, one = TRUE)
  check_string(dest_dir)
  check_string(depends_tag)
  check_flag(overwrite)
  dest_dir <- normalizePath(dest_dir, winslash = "/", mustWork = FALSE)
  if (dest_dir == library_dir) stop("`dest_dir` is the library itself, ", library_dir, ". Choose another folder.")
  is_plan <- !dir.exists(dest_dir)
  if (is_plan) warning("`dest_dir` does not exist, so this is only a plan. To copy, create ", dest_dir, ".")

  index <- index_of(library_dir, index)
  stems <- find_subset(kernel_paths, library_dir, depends_tag, index, known_failures_path())$stems
  if (length(stems) == 0) message("No launcher lists stems in @", depends_tag, ", so there is nothing to copy.")
  indexes <- unname(Filter(file.exists, if (length(stems) > 0) index_paths(library_dir) else character()))
  source <- c(shard_path(library_dir, stems), indexes)
  dest <- file.path(dest_dir, basename(source))
  copied <- !is_plan & (overwrite | !file.exists(dest))
  copy_files(source[copied], dest[copied])
  invisible(structure(
    data.frame(stem = c(stems, basename(indexes)), source = source, dest = dest, copied = copied),
    class = c("nmathopencl_lib_extract_df", "data.frame"), kernel_paths = kernel_paths, library_dir = library_dir,
    dest_dir = dest_dir, depends_tag = depends_tag, manifest_only = is_plan
  ))
}

#' @rdname write_kernel_dependency_index
#' @export
stage_kernel_dependency_sort <- function(library_dir, output_dir, overwrite = FALSE) {
  library_dir <- existing_paths(library_dir, folders = TRUE, one = TRUE)
  check_string(output_dir)
  check_flag(overwrite)
  if (file.exists(output_dir) && !overwrite) stop(output_dir, " already exists. Use another, or `overwrite = TRUE`.")
  shards <- .Call(C_describe_library, library_dir)
  tables <- list(sorted = sorted_table(shards), unresolved = unresolved_table(shards))
  folders <- stats::setNames(file.path(output_dir, names(tables)), names(tables))
  if (library_dir %in% normalizePath(folders, winslash = "/", mustWork = FALSE)) {
    stop("Staging in ", output_dir, " would replace the library itself. Choose another folder.")
  }
  for (name in names(tables)) {
    listing <- file.path(output_dir, paste0(name, "_files.csv"))
    if (file.exists(listing)) {
      earlier <- utils::read.csv(listing, colClasses = "character", na.strings = character())
      unlink(staged_paths(folders[[name]], earlier), expand = FALSE)
    }
    dir.create(folders[[name]], recursive = TRUE, showWarnings = FALSE)
    copy_files(shard_path(library_dir, tables[[name]]$file), staged_paths(folders[[name]], tables[[name]]))
    utils::write.csv(tables[[name]], listing, row.names = FALSE)
  }
  c(tables, sorted_dir = folders[["sorted"]], unresolved_dir = folders[["unresolved"]])
}

#' @rdname write_kernel_dependency_index
#' @param x A result of `extract_library_subset()`.
#' @param ... Ignored.
#' @export
print.nmathopencl_lib_extract_df <- function(x, ...) {
  warn_of_others(...)
  outcome <- if (isTRUE(attr(x, "manifest_only"))) "only a plan" else paste(sum(x$copied), "copied")
  cat(
    "<OpenCL library extract> ", nrow(x), " files, ", outcome, "\n",
    "From: ", attr(x, "library_dir"), "\nTo:   ", attr(x, "dest_dir"), "\n", sep = ""
  )
  if (nrow(x) > 0) print(as.data.frame(x)[setdiff(names(x), c("source", "dest"))], row.names = FALSE)
  invisible(x)
}

staged_paths <- function(folder, table) {
  stems <- basename(as.character(table$file))
  if (!is.null(table$order)) stems <- sprintf("%03d_%s", as.integer(table$order), stems)
  shard_path(path.expand(folder), stems)
}

copy_files <- function(from, to) {
  failed <- !file.copy(from, to, overwrite = TRUE, copy.mode = FALSE)
  if (any(failed)) stop("Cannot write ", toString(to[failed]), ".", call. = FALSE)
}

index_paths <- function(library_dir) {
  stats::setNames(file.path(library_dir, paste0("kernel_dependency_index.", c("rds", "tsv"))), c("rds", "tsv"))
}

# The same path with the other of the two extensions.
twin_path <- function(path, extension) {
  paste0(sub(if (extension == "rds") "\\.tsv$" else "\\.rds$", "", path, ignore.case = TRUE), ".", extension)
}

index_of <- function(library_dir, index) {
  if (!is.null(index)) {
    if (is.list(index) && is.character(index$stems_ordered) && is.list(index$all_depends)) return(index)
    stop("`index` must be a result of write_kernel_dependency_index().", call. = FALSE)
  }
  paths <- Filter(file.exists, index_paths(library_dir))
  if (length(paths) == 0) {
    stop(library_dir, " has no kernel_dependency_index.rds. Run write_kernel_dependency_index() on it.", call. = FALSE)
  }
  message("Reading the index ", paths[[1]], ".")
  if (names(paths)[1] == "rds") return(read_versioned(paths[[1]], c("stems_ordered", "all_depends")))
  index <- .Call(C_read_index, paths[[1]])
  names(index$all_depends) <- index$stems_ordered
  index
}

read_versioned <- function(path, fields) {
  stored <- tryCatch(readRDS(path), error = function(error) NULL)
  if (!is.list(stored) || !isTRUE(stored$version == 1) || !all(fields %in% names(stored))) {
    stop(path, " is damaged, or is not of version 1. Write it again, or remove it to use the .tsv.", call. = FALSE)
  }
  stored
}

save_atomically <- function(value, path) {
  path <- normalizePath(path, mustWork = FALSE)
  draft <- tempfile(basename(path), dirname(path))
  on.exit(unlink(draft))
  saveRDS(value, draft)
  if (!file.rename(draft, path)) stop("Cannot write ", path, ".", call. = FALSE)
}
