# Commits the sites of one output for all iterations at once, with R's vector operations. Each function here gives NULL
# or FALSE where that might not come to the same as doing them in order.

# The first iteration goes in order if it may make the output or change its kind.
commit_at_once <- function(loop, sites, iterations, fields, ledger) {
  if (all(lengths(iterations) == 0)) return(TRUE)
  is_settled <- function(site) {
    holder <- value_at_path(target_access(site$target), get0(site$variable, ledger))
    site$kind != "fold" && is.atomic(holder) && length(holder) > 0
  }
  firsts <- vapply(iterations, `[`, 0L, 1L)
  starts <- firsts %in% min(firsts, na.rm = TRUE) & !all(vapply(sites, is_settled, NA))
  commit_in_order(loop, sites[starts], as.list(firsts[starts]), fields, ledger)
  for (k in which(lengths(iterations) > starts)) {
    site <- sites[[k]]
    # Storing the first again does no harm, and saves a copy of all the rest.
    own <- if (starts[k] && site$kind != "store") iterations[[k]][-1] else iterations[[k]]
    access <- target_access(site$target)
    holder <- if (!access$is_deeper) site_at_once(loop, site, access, own, fields, ledger)
    if (is.null(holder)) return(FALSE)
    eval(call("<-", path_of(access), enquote(holder)), ledger)
  }
  TRUE
}

# The new value of the *holder*, which is what the site's subscripts go into. A subscript is `fixed`, or has a value for
# `each` iteration.
site_at_once <- function(loop, site, access, iterations, fields, ledger) {
  for_all <- function(code) {
    name <- all.vars(code)
    if (length(name) == 1 && identical(code, call("(", as.name(name))) && name %in% site$operands) {
      return(field_at(fields[[name]], iterations))
    }
    if (length(name) == 0) return(list(side_by_side = rep_len(eval(code), length(iterations))))
    values <- subscript_for_all(code, loop$indices, site$operands, ledger)
    if (!is.null(values)) field_at(list(side_by_side = values), iterations)
  }
  subscripts <- lapply(seq_along(access$subscripts), function(k) {
    code <- if (!is_empty_argument(access$subscripts, k)) access$subscripts[[k]] else TRUE
    varies <- any(all.vars(code) %in% c(site$operands, names(loop$indices)))
    if (varies) list(each = for_all(code)$side_by_side) else list(fixed = eval(code, ledger))
  })
  holder <- eval(path_of(access), ledger)
  values <- for_all(site$value)
  switch(site$kind,
    store = store_at_once(holder, access$operator, subscripts, values),
    add = add_at_once(holder, subscripts, values$side_by_side),
    fold = if (length(subscripts) == 0) fold_at_once(holder, site, values, ledger)
  )
}

are_places <- function(x) is_position(x) && !is.matrix(x)

store_at_once <- function(holder, operator, subscripts, values) {
  each <- fields_of(subscripts, "each")
  varies <- lengths(fields_of(subscripts, "fixed")) == 0
  if (!any(varies) || !all(vapply(each[varies], are_places, NA))) return(NULL)
  is_by_row <- identical(varies, c(TRUE, FALSE))
  if (is.data.frame(holder)) return(if (is_by_row) store_rows(holder, each[[1]], subscripts[[2]]$fixed, values))
  if (length(subscripts) == 1) return(store_items(holder, operator, each[[1]], values))

  block <- values$side_by_side
  if (is.null(block) || !is.atomic(holder) || is.object(holder)) return(NULL)
  if (is_by_row && length(dim(holder)) == 2) return(store_matrix_rows(holder, each[[1]], subscripts[[2]]$fixed, block))
  offsets <- offsets_in(holder, subscripts)
  within <- Reduce(function(a, b) c(outer(a, b, `+`)), offsets[!varies], 1)
  if (is.matrix(block) && nrow(block) != length(within)) return(NULL)
  cells <- rep(Reduce(`+`, offsets[varies]), each = length(within)) + within
  `[<-`(holder, cells, if (is.matrix(block)) block else rep(block, each = length(within)))
}

are_all_in_order <- function(places, count) {
  is.integer(places) && length(places) == count && places[[count]] == count && !is.unsorted(places, strictly = TRUE)
}

store_matrix_rows <- function(holder, rows, columns, block) {
  if (!is.matrix(block)) return(`[<-`(holder, rows, columns, block))
  if (nrow(block) != ncol(holder[0, columns, drop = FALSE])) return(NULL)
  is_whole <- isTRUE(columns) && are_all_in_order(rows, nrow(holder))
  if (!is_whole || typeof(c(holder[0], block[0])) != typeof(block)) return(`[<-`(holder, rows, columns, t(block)))
  `attributes<-`(t(block), attributes(holder))
}

store_items <- function(holder, operator, places, values) {
  block <- values$side_by_side
  if (is.list(holder) && !is.object(holder) && operator == "[[") {
    block <- listed_results(values)
    if (any(vapply(block, is.null, NA))) return(NULL)
  } else if (is.null(block) || is.matrix(block) || is.list(holder)) {
    return(NULL)
  }
  is_alike <- typeof(c(holder[0], block[0])) == typeof(block) && is.null(c(attributes(holder), attributes(block)))
  if (is_alike && are_all_in_order(places, length(holder))) block else `[<-`(holder, places, block)
}

# For each dimension, how far into the array its subscripts lead.
offsets_in <- function(array, subscripts) {
  extents <- if (length(subscripts) == 1) length(array) else dim(array)
  labels <- if (length(subscripts) == 1) list(names(array)) else dimnames(array)
  lapply(seq_along(subscripts), function(k) {
    subscript <- subscripts[[k]][[1]]
    places <- if (is.character(subscript)) match(subscript, labels[[k]]) else seq_len(extents[k])[subscript]
    if (anyNA(places)) stop("subscript out of bounds")
    (places - 1) * prod(extents[seq_len(k - 1)])
  })
}

store_rows <- function(frame, rows, columns, values) {
  if (!identical(class(frame), "data.frame") || !is.numeric(rows)) return(NULL)
  if (is.unsorted(trunc(rows), strictly = TRUE) && (max(rows) > nrow(frame) || anyDuplicated(trunc(rows)))) return(NULL)
  block <- columns_of(values)
  if (is.null(block)) return(NULL)
  if (isTRUE(columns)) frame[rows, ] <- block else frame[rows, columns] <- block
  frame
}

# Of results that are rows of single values.
columns_of <- function(values) {
  block <- unname(values$side_by_side)
  if (is.matrix(block)) return(lapply(seq_len(nrow(block)), function(k) block[k, ]))
  if (!is.null(block)) return(list(block))
  rows <- values$listed
  if (!all(vapply(rows, is.list, NA)) || any(lengths(rows) != length(rows[[1]]))) return(NULL)
  cells <- matrix(unlist(rows, recursive = FALSE, use.names = FALSE), ncol = length(rows))
  if (any(lengths(cells) != 1) || any(vapply(cells, is.object, NA))) return(NULL)
  types <- vapply(cells, typeof, "")
  if (any(types != types[seq_len(nrow(cells))]) || "list" %in% types) return(NULL)
  lapply(seq_len(nrow(cells)), function(k) unlist(cells[k, ], use.names = FALSE))
}

add_at_once <- function(holder, subscripts, block) {
  if (!(is.numeric(block) || is.logical(block)) || !is.atomic(holder) || is.object(holder)) return(NULL)
  if (length(subscripts) == 0) {
    total <- if (is.matrix(block)) rowSums(block) else sum(block)
    return(holder + if (is.double(block)) total else `storage.mode<-`(total, "integer"))
  }
  is_one_place <- function(subscript) are_places(subscript[[1]]) && length(subscript$fixed) <= 1
  if (is.matrix(block) || !all(vapply(subscripts, is_one_place, NA))) return(NULL)
  cells <- rep_len(Reduce(`+`, offsets_in(holder, subscripts), 1), length(block))
  totals <- c(rowsum(block + 0L, cells, reorder = FALSE))
  if (is.integer(totals) && anyNA(totals) && !anyNA(block)) return(NULL)
  `[<-`(holder, unique(cells), holder[unique(cells)] + totals)
}

fold_at_once <- function(holder, site, values, ledger) {
  fold <- site$fold
  if (is.null(values) || length(fold) != 3 || !identical(fold[[2]], site$target) || !is.null(names(fold))) return(NULL)
  name <- called_name(fold)
  fun <- if (name == "append") c else eval(fold[[1]], ledger)
  block <- values$side_by_side
  if (name %in% c("c", "append", "max", "min") && !is.null(block) && !is.object(holder) && !is.list(holder)) {
    labels <- if (is.matrix(block)) rep(rownames(block), ncol(block)) else names(block)
    return(fun(holder, stats::setNames(as.vector(block), labels)))
  }
  if (name %in% c("rbind", "cbind") && is.matrix(holder) && !is.null(block)) {
    block <- if (is.matrix(block)) block else matrix(block, 1)
    colnames(block) <- if (length(site$aliases) > 0) rep(names(site$aliases), ncol(block))
    return(fun(holder, if (name == "rbind") t(block) else block))
  }
  items <- listed_results(values)
  form_of <- function(x) list(class(x), typeof(x), colnames(x), if (is.data.frame(x)) lapply(x, class))
  is_stackable <- is.list(items[[1]]) || is.matrix(items[[1]]) || name %in% c("c", "append")
  is_named_row <- length(site$aliases) > 0 && is.null(dim(items[[1]]))
  if (!is_stackable || is_named_row || name %in% c("cbind", "bind_cols")) return(NULL)
  if (length(unique(lapply(items, form_of))) == 1) do.call(fun, c(list(holder), items))
}
