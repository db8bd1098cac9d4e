# The tables in which opencltools reports on a library. `shards` is from C_describe_library.

joined <- function(lists) vapply(lists, paste, "", collapse = ", ", USE.NAMES = FALSE)

shard_table <- function(shards, rows, tags) {
  for (single in c("source_type", "source_origin")) shards[[single]] <- lapply(shards[[single]], utils::head, 1)
  data.frame(file = shards$stem[rows], lapply(shards[tags], function(items) joined(items[rows])))
}

sorted_table <- function(shards) {
  rows <- which(shards$pass > 0)
  data.frame(
    order = seq_along(rows), pass = shards$pass[rows],
    shard_table(shards, rows, c("source_type", "depends", "includes", "provides"))
  )
}

depends_by_stem <- function(shards) list2env(stats::setNames(shards$depends, shards$stem), parent = emptyenv())

# For each unresolved shard, the cycles of so many steps that start from it.
cycles_of_length <- function(shards, steps) {
  depends <- depends_by_stem(shards)
  extend <- function(path) {
    following <- depends[[path[length(path)]]]
    if (length(path) == steps) return(if (path[1] %in% following) list(path))
    unlist(lapply(setdiff(following, path), function(stem) extend(c(path, stem))), recursive = FALSE)
  }
  lapply(shards$stem[shards$pass < 0], extend)
}

spell_cycles <- function(cycles) {
  spell <- function(path) {
    if (length(path) == 2) paste(path, collapse = " <-> ") else paste(c(path, path[1]), collapse = " -> ")
  }
  vapply(cycles, spell, "")
}

cycle_types <- c("two_step", "three_step", "four_step")

cycle_table <- function(shards) {
  paths <- lapply(2:4, function(steps) {
    cycles <- unlist(cycles_of_length(shards, steps), recursive = FALSE)
    spell_cycles(Filter(function(path) which.min(match(path, shards$stem)) == 1, cycles))
  })
  data.frame(cycle_type = rep(cycle_types, lengths(paths)), cycle_path = unlist(paths))
}

unresolved_table <- function(shards) {
  rows <- which(shards$pass < 0)
  table <- shard_table(shards, rows, c("source_type", "depends"))
  reached <- shards$depends[rows]
  depends <- depends_by_stem(shards)
  for (i in 1:3) {
    reached <- lapply(reached, function(stems) unique(unlist(lapply(stems, get0, depends))))
    cycles <- cycles_of_length(shards, i + 1)
    table[[c("depends_of_depends", "third_order_depends", "fourth_order_depends")[i]]] <- joined(reached)
    table[[paste0(cycle_types[i], "_cycle_count")]] <- lengths(cycles)
    table[[paste0(cycle_types[i], "_cycles")]] <- joined(lapply(cycles, spell_cycles))
  }
  placed <- shards$stem[shards$pass > 0]
  remaining <- lapply(shards$depends[rows], setdiff, placed)
  data.frame(
    table,
    resolved_depends = joined(lapply(shards$depends[rows], intersect, placed)),
    remaining_depends_count = lengths(remaining), missing_depends = joined(remaining),
    shard_table(shards, rows, c("includes", "provides"))[-1]
  )
}

# It has no rows unless the library has a load order, and so `all_depends`.
prototype_table <- function(library_dir, shards, all_depends) {
  is_header <- vapply(shards$source_type, function(type) type[1] %in% c("h", "hpp"), NA) & length(all_depends) > 0
  columns <- c("header", "file_defined", "function_name", "function_signature", "define_alias")
  cells <- .Call(C_list_prototypes, library_dir, shards$stem[is_header])
  cells <- matrix(iconv(cells, "UTF-8", "UTF-8", sub = "?"), ncol = 5, byrow = TRUE, dimnames = list(NULL, columns))
  table <- as.data.frame(cells[!grepl("attribute_hidden", cells[, "function_signature"]), , drop = FALSE])
  table$function_signature <- gsub("\\s+", " ", table$function_signature)
  table$all_depends <- joined(all_depends[match(table$file_defined, shards$stem)])
  table
}
