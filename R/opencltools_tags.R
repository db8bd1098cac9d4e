#' Write tags as opencltools does
#'
#' These have the arguments and results of their namesakes in the package opencltools. Each file is replaced in one
#' step, keeps every byte outside the tags, and is left alone if its tags are right. [cl_kernel()] needs none of these.
#'
#' * `attach_kernel_dependency_tags()` gives each shard `@all_depends_count`, `@all_depends` and `@load_order`.
#' * `attach_kernel_call_tags()` reads launchers' code, and writes `@library_deps`, `@calls_T`, `@depends_T` and
#'   `@calls_opencl_builtin`, where `T` is `library_tag`. A call goes to the shard that defines it, not to a header.
#' * `attach_cross_library_tags()` then adds `@all_depends_T_count` and `@all_depends_T`.
#'
#' @inheritParams write_kernel_dependency_index
#' @inheritParams load_kernel_source
#' @param library_tag The library's label, such as `"nmath"`.
#' @param overwrite_existing Whether to tag a launcher that has `@calls_T` already.
#' @param dry_run Whether only to report.
#' @return `attach_kernel_dependency_tags()` gives a list of class `opencl_dependency_tags`, with `ok`, `message`,
#'   `library_dir`, and the data frames `sorted`, `unresolved`, `cycles`, `tags` and `header_functions`, in which a
#'   `file` is a stem. After a cycle or a missing stem, `ok` is `FALSE` and nothing is written.
#'
#'   The others give, invisibly, a data frame with a row for each launcher.
#' @examples
#' dir.create(library_dir <- tempfile())
#' writeLines(c("// @provides: one", "int one(void) { return 1; }"), file.path(library_dir, "a.cl"))
#' writeLines(
#'   c("// @depends: a", "// @provides: two", "int two(void) { return 2 * one(); }"),
#'   file.path(library_dir, "b.cl")
#' )
#' attach_kernel_dependency_tags(library_dir)
#'
#' launcher <- tempfile(fileext = ".cl")
#' writeLines("__kernel void k(__global int* x) { *x = two(); }", launcher)
#' attach_kernel_call_tags(launcher, library_dir, "mine")
#' index <- write_kernel_dependency_index(library_dir)
#' attach_cross_library_tags(launcher, library_dir, "depends_mine", index)
#' writeLines(readLines(launcher))
#' @export
attach_kernel_dependency_tags <- function(library_dir, dry_run = FALSE) {
  library_dir <- existing_paths(library_dir, folders = TRUE, one = TRUE)
  check_flag(dry_run)
  shards <- .Call(C_describe_library, library_dir)
  ok <- length(shards$faults) == 0
  all_depends <- if (ok) .Call(C_compute_index, library_dir)$all_depends else list()
  header_functions <- prototype_table(library_dir, shards, all_depends)
  changed <- if (ok) .Call(C_write_order_tags, library_dir, !dry_run) == 1 else logical()
  tags <- data.frame(
    shard_table(shards, seq_along(changed), c("source_origin", "source_type", "includes", "depends", "provides")),
    load_order = seq_along(changed), all_depends = joined(all_depends), all_depends_count = lengths(all_depends),
    changed = changed
  )
  message <- paste(c("There is no load order, so nothing was written.", shards$faults), collapse = "\n")
  if (ok) message <- paste(sum(changed), "of", length(changed), "shards", if (dry_run) "would change." else "changed.")
  structure(
    list(
      ok = ok, message = message, library_dir = library_dir, sorted = sorted_table(shards),
      unresolved = unresolved_table(shards), cycles = cycle_table(shards), tags = tags,
      header_functions = header_functions
    ),
    class = c("opencl_dependency_tags", "list")
  )
}

#' @rdname attach_kernel_dependency_tags
#' @export
attach_kernel_call_tags <- function(kernel_paths, library_dir, library_tag, overwrite_existing = FALSE,
                                    dry_run = FALSE) {
  kernel_paths <- existing_paths(kernel_paths)
  library_dir <- existing_paths(library_dir, folders = TRUE, one = TRUE)
  check_tag_name(library_tag)
  check_flag(overwrite_existing)
  check_flag(dry_run)
  if (all(lengths(.Call(C_describe_library, library_dir)$provides) == 0)) {
    stop("No shard in ", library_dir, " has a @provides tag. Write them, or run `clstats tag` on the library.")
  }
  has_calls <- function(path) !is.null(.Call(C_read_cl_tag, path, paste0("calls_", library_tag)))
  is_tagged <- overwrite_existing | !vapply(kernel_paths, has_calls, NA, USE.NAMES = FALSE)
  rows <- .Call(C_write_call_tags, kernel_paths[is_tagged], library_dir, library_tag, !dry_run)
  table <- data.frame(
    file = basename(kernel_paths), calls = NA_character_, depends = NA_character_, opencl_builtins = NA_character_,
    changed = NA
  )
  for (i in seq_along(rows)) table[which(is_tagged)[i], -1] <- rows[[i]]
  message(
    sum(table$changed, na.rm = TRUE), " of ", nrow(table), " launchers ", if (dry_run) "would change" else "changed",
    if (!all(is_tagged)) paste0("; ", sum(!is_tagged), " skipped, as they have @calls_", library_tag), "."
  )
  invisible(table)
}

#' @rdname attach_kernel_dependency_tags
#' @export
attach_cross_library_tags <- function(kernel_paths, library_dir, depends_tag = "depends_nmath", index = NULL,
                                      dry_run = FALSE) {
  kernel_paths <- existing_paths(kernel_paths)
  library_dir <- existing_paths(library_dir, folders = TRUE, one = TRUE)
  check_tag_name(depends_tag)
  check_flag(dry_run)
  index <- index_of(library_dir, index)
  tag_launcher <- function(path) {
    direct <- .Call(C_read_cl_tag, path, depends_tag)
    unknown <- setdiff(direct, index$stems_ordered)
    if (length(unknown) > 0) warn(paste0(path, ": @", depends_tag, " has stems not in the index: ", toString(unknown)))
    all <- intersect(index$stems_ordered, c(character(), direct, unlist(index$all_depends[direct])))
    data.frame(
      file = basename(path), direct_stems = toString(direct), all_depends_count = length(all),
      all_depends = toString(all),
      changed = !is.null(direct) && .Call(C_write_closure_tags, path, depends_tag, all, !dry_run)
    )
  }
  invisible(do.call(rbind, lapply(kernel_paths, tag_launcher)))
}

#' @rdname attach_kernel_dependency_tags
#' @param x A result of `attach_kernel_dependency_tags()`.
#' @param max_rows How many rows of each table to show.
#' @param ... Ignored.
#' @export
print.opencl_dependency_tags <- function(x, max_rows = 50, ...) {
  warn_of_others(...)
  cat("<OpenCL dependency tags> ", x$library_dir, "\n", x$message, "\n", sep = "")
  tables <- list(x$tags[c("load_order", "file", "all_depends_count", "changed")])
  if (!x$ok) tables <- list(x$unresolved[c("file", "missing_depends")], x$cycles)
  for (table in Filter(nrow, tables)) {
    print(utils::head(table, max_rows), row.names = FALSE)
    if (nrow(table) > max_rows) cat("and", nrow(table) - max_rows, "more\n")
  }
  invisible(x)
}

check_tag_name <- function(value) {
  if (!is.character(value) || length(value) != 1 || !grepl("^[[:alnum:]_.-]+$", value)) {
    refuse_argument(deparse(substitute(value)), "one word, without @", value, sys.call(-1))
  }
}
