# Does what the iterations of a loop would have done to its outputs: by R's own statements in their order, or all at once
# where that comes to the same. It works in a *ledger* of copies, so that the caller's variables change together.

commit_loop <- function(loop, outcome, last, env, call) {
  count <- length(loop$indices[[1]])
  fields <- outcome$by_field
  if (is.null(fields)) {
    fields <- lapply(seq_along(loop$fields), function(k) list(listed = lapply(outcome$listed, function(x) if (is.list(x)) x[[k]] else NA)))
  }
  names(fields) <- names(loop$results)
  failed <- cl_last_run()$errors$element
  # The iterations at which a flag was set.
  flagged <- function(flag) {
    if (is.null(flag)) return(if (length(failed) == 0) seq_len(count) else seq_len(count)[-failed])
    field <- fields[[as.character(flag)]]
    which(if (is.null(field$listed)) field$side_by_side else as.logical(field$listed))
  }
  for (footprint in names(loop$footprints)) {
    name <- loop$footprints[[footprint]]
    if (!has_no_conflict(fields[[footprint]])) refuse_dependence(loop, name, loop$roles[[name]]$reads[[1]]$code, call)
  }

  ledger <- new.env(parent = env)
  if (loop$is_logged) {
    commit_log(loop, listed_results(fields[[as.character(loop$log)]]), ledger)
  } else {
    commit_sites(loop, lapply(loop$sites, function(site) flagged(site$flag)), fields, ledger)
  }
  for (site in Filter(function(site) site$kind == "store" && !mentions_operands(loop, site$target), loop$sites)) {
    for (k in failed) eval(call("<-", site$target, NA), list2env(lapply(loop$indices, `[[`, k), ledger))
  }
  check_reads(loop, ledger, env, call)

  last_setters <- lapply(stats::setNames(nm = loop$temporaries), function(name) utils::tail(flagged(loop$flags[[name]]), 1))
  suspendInterrupts({
    list2env(lapply(loop$indices, `[[`, count), env)
    for (name in names(loop$roles)) {
      variable <- loop$roles[[name]]
      if (variable$role == "counter") assign(name, variable$before + count * variable$step, env)
      if (variable$role == "output" && exists(name, ledger, inherits = FALSE)) assign(name, ledger[[name]], env)
    }
    assign_temporaries(Filter(length, last_setters), last, env)
  })
}

mentions_operands <- function(loop, code) any(all.vars(code)[-1] %in% names(loop$roles)) || any(startsWith(all.vars(code), ".v"))

refuse_dependence <- function(loop, name, read, call, advice = NULL) {
  reason <- paste0("it reads what an earlier iteration may have left in `", name, "` by ", quote_code(loop$writes[[name]]), advice)
  stop(refusal_condition(list(list(code = read, reason = reason, variable = name)), call, dependence_remedy))
}



# What iterations read of an output as it was before the loop must have stayed so.
check_reads <- function(loop, ledger, env, call) {
  for (shape in loop$shapes) {
    if (!identical(eval(shape$code, ledger), eval(shape$code, env))) {
      read <- if (is.null(shape$read)) shape$code else shape$read
      refuse_dependence(loop, shape$variable, read, call, "; give it its full size and all its columns before the loop")
    }
  }
  holds_numbers <- function(x) vapply(if (is.data.frame(x)) x else list(x), function(x) is.numeric(x) || is.logical(x), NA)
  for (name in names(loop$slice_reads)) {
    variable <- loop$roles[[name]]
    part <- if (is.data.frame(variable$before)) as.name(name) else path_of(variable$key$access)
    before <- eval(part, env)
    was_known <- vapply(if (is.data.frame(before)) before else list(before), function(x) !is.atomic(x) || !all(is.na(x)), NA)
    if (any(was_known & holds_numbers(before) & !holds_numbers(eval(part, ledger))[seq_along(was_known)])) {
      refuse_dependence(loop, name, loop$slice_reads[[name]], call, ", which changes its type")
    }
  }
}

commit_log <- function(loop, logs, ledger) {
  for (k in which(vapply(logs, is.list, NA))) {
    list2env(lapply(loop$indices, `[[`, k), ledger)
    for (entry in logs[[k]]) {
      site <- loop$sites[[entry[[1]]]]
      eval(site$statement, list2env(stats::setNames(entry[-1], site$operands), ledger))
    }
  }
}

# `iterations` says which came to each site.
commit_sites <- function(loop, iterations, fields, ledger) {
  variables <- as.character(fields_of(loop$sites, "variable"))
  mentioned <- unlist(lapply(loop$sites, function(site) {
    others <- intersect(all.vars(site$target)[-1], variables)
    if (length(others) > 0 || sum(all.vars(site$target, unique = FALSE) == site$variable) > 1) c(site$variable, others)
  }))
  in_order <- variables %in% mentioned
  for (own in split(which(!in_order), variables[!in_order])) {
    sites <- loop$sites[own]
    commutes <- length(own) == 1 || sites[[1]]$is_keyed || all(fields_of(sites, "kind") == "add")
    # Whatever is out of the ordinary, errors and warnings included, is left to R's own statements.
    trial <- new.env(parent = parent.env(ledger))
    is_done <- commutes && tryCatch(error = function(error) FALSE, warning = function(warning) FALSE, {
      commit_at_once(loop, sites, iterations[own], fields, trial)
    })
    name <- sites[[1]]$variable
    if (is_done && exists(name, trial, inherits = FALSE)) ledger[[name]] <- trial[[name]]
    in_order[own] <- !is_done
  }
  commit_in_order(loop, loop$sites[in_order], iterations[in_order], fields, ledger)
}

# The results of some iterations, in the same form.
field_at <- function(field, iterations) {
  block <- field$side_by_side
  if (is.null(block)) return(list(listed = field$listed[iterations]))
  if (length(iterations) == NCOL(block) && is.matrix(block)) return(field)
  if (is.matrix(block)) return(list(side_by_side = block[, iterations, drop = FALSE]))
  if (length(iterations) == length(block)) field else list(side_by_side = block[iterations])
}

commit_in_order <- function(loop, sites, iterations, fields, ledger) {
  if (length(sites) == 0) return()
  reached <- if (length(sites) == 1) iterations[[1]] else sort(unique(unlist(iterations)))
  take <- function(name, values) call("<-", as.name(name), call("[[", values, quote(.k)))
  statements <- Map(sites, iterations, f = function(site, own) {
    operands <- lapply(site$operands, function(name) take(name, listed_results(field_at(fields[[name]], reached))))
    call("if", call("[[", reached %in% own, quote(.k)), block_of(operands, site$statement))
  })
  indices <- Map(function(name, values) take(name, values[reached]), names(loop$indices), loop$indices, USE.NAMES = FALSE)
  eval(call("for", quote(.k), seq_along(reached), block_of(indices, statements)), ledger)
}

# Whether it could. The first iteration goes in order, since that may make the output or change its kind.
commit_at_once <- function(loop, sites, iterations, fields, ledger) {
  if (all(lengths(iterations) == 0)) return(TRUE)
  first <- min(vapply(iterations, function(own) if (length(own) > 0) own[[1]] else .Machine$integer.max, 0L))
  starts <- vapply(iterations, function(own) isTRUE(own[1] == first), NA)
  commit_in_order(loop, sites[starts], rep(list(first), sum(starts)), fields, ledger)
  for (k in which(lengths(iterations) > starts)) {
    site <- sites[[k]]
    # Storing the first again does no harm, and saves a copy of all the rest.
    own <- if (starts[k] && site$kind != "store") iterations[[k]][-1] else iterations[[k]]
    for_all <- function(code) {
      name <- all.vars(code)
      if (length(name) == 1 && name %in% site$operands) return(field_at(fields[[name]], own))
      values <- subscript_for_all(code, loop$indices, character(), ledger)
      if (!is.null(values)) field_at(list(side_by_side = values), own)
    }
    access <- access_of(site$target)
    if (access$is_deeper) return(FALSE)
    holder <- eval(path_of(access), ledger)
    subscripts <- lapply(seq_along(access$subscripts), function(j) {
      code <- if (!is_empty_argument(access$subscripts, j)) access$subscripts[[j]] else TRUE
      if (!any(all.vars(code) %in% c(site$operands, names(loop$indices)))) return(list(fixed = eval(code, ledger)))
      list(each = for_all(code)$side_by_side)
    })
    values <- if (length(all.vars(site$value)) > 0) for_all(site$value) else list(side_by_side = rep_len(eval(site$value), length(own)))
    holder <- switch(site$kind,
      store = store_at_once(holder, access$operator, subscripts, values),
      add = add_at_once(holder, subscripts, values$side_by_side),
      fold = if (length(subscripts) == 0) fold_at_once(holder, site, values, ledger)
    )
    if (is.null(holder)) return(FALSE)
    eval(call("<-", path_of(access), enquote(holder)), ledger)
  }
  TRUE
}

# These three give the new value, or NULL if they cannot. A subscript is `fixed`, or has a value for `each` iteration.

store_at_once <- function(holder, operator, subscripts, values) {
  each <- fields_of(subscripts, "each")
  varies <- lengths(fields_of(subscripts, "fixed")) == 0
  if (!any(varies) || !all(vapply(each[varies], function(x) is_position(x) && !is.matrix(x), NA))) return(NULL)
  block <- values$side_by_side
  if (is.data.frame(holder)) return(if (identical(varies, c(TRUE, FALSE))) store_rows(holder, each[[1]], subscripts[[2]]$fixed, values))
  if (length(subscripts) == 1) {
    places <- each[[1]]
    if (is.list(holder) && !is.object(holder) && operator == "[[") {
      block <- listed_results(values)
      if (any(vapply(block, is.null, NA))) return(NULL)
    } else if (is.null(block) || is.matrix(block) || is.list(holder)) {
      return(NULL)
    }
    is_all <- is.integer(places) && length(places) == length(holder) && places[length(places)] == length(holder) &&
      !is.unsorted(places, strictly = TRUE)
    if (is_all && typeof(block) == typeof(holder) && is.null(attributes(holder)) && is.null(attributes(block))) return(block)
    return(`[<-`(holder, places, block))
  }
  if (is.null(block) || !is.atomic(holder) || is.object(holder)) return(NULL)
  offsets <- offsets_in(holder, subscripts)
  within <- Reduce(function(a, b) c(outer(a, b, `+`)), offsets[!varies], 1)
  if (is.matrix(block) && nrow(block) != length(within)) return(NULL)
  if (is.matrix(block) && identical(varies, c(TRUE, FALSE))) return(`[<-`(holder, each[[1]], subscripts[[2]]$fixed, t(block)))
  `[<-`(holder, rep(Reduce(`+`, offsets[varies]), each = length(within)) + within, if (is.matrix(block)) block else rep(block, each = length(within)))
}

# For each dimension, how far into the array its subscripts lead.
offsets_in <- function(array, subscripts) {
  extents <- if (length(subscripts) == 1) length(array) else dim(array)
  labels <- if (length(subscripts) == 1) list(names(array)) else dimnames(array)
  lapply(seq_along(subscripts), function(j) {
    places <- stats::setNames(seq_len(extents[j]), labels[[j]])[subscripts[[j]][[1]]]
    if (anyNA(places)) stop("subscript out of bounds")
    (unname(places) - 1) * prod(extents[seq_len(j - 1)])
  })
}

store_rows <- function(frame, rows, columns, values) {
  if (!identical(class(frame), "data.frame") || !is.numeric(rows) || anyDuplicated(trunc(rows))) return(NULL)
  if (max(rows) > nrow(frame) && is.unsorted(rows)) return(NULL)
  block <- values$side_by_side
  if (is.null(block)) {
    is_row <- function(row) is.list(row) && all(lengths(row) == 1) && all(vapply(row, function(x) is.vector(x) && is.atomic(x), NA))
    if (!all(vapply(values$listed, is_row, NA)) || length(unique(lapply(values$listed, vapply, typeof, "", USE.NAMES = FALSE))) > 1) return(NULL)
    block <- lapply(seq_along(values$listed[[1]]), function(j) unlist(lapply(values$listed, .subset2, j), use.names = FALSE))
  } else if (is.matrix(block)) {
    block <- lapply(seq_len(nrow(block)), function(j) unname(block[j, ]))
  } else {
    block <- list(unname(block))
  }
  if (isTRUE(columns)) frame[rows, ] <- block else frame[rows, columns] <- block
  frame
}

add_at_once <- function(holder, subscripts, block) {
  if (is.null(block) || !(is.numeric(block) || is.logical(block)) || !is.atomic(holder) || is.object(holder)) return(NULL)
  if (length(subscripts) == 0) {
    total <- if (is.matrix(block)) rowSums(block) else sum(block)
    return(holder + if (is.double(block)) total else `storage.mode<-`(total, "integer"))
  }
  if (is.matrix(block) || !all(vapply(subscripts, function(x) is_position(x[[1]]) && (!is.null(x$each) || length(x$fixed) == 1), NA))) return(NULL)
  if (any(vapply(fields_of(subscripts, "each"), is.matrix, NA))) return(NULL)
  cells <- rep_len(Reduce(`+`, offsets_in(holder, subscripts), 1), length(block))
  totals <- c(rowsum(block + 0L, cells, reorder = FALSE))
  if (is.integer(totals) && anyNA(totals) && !anyNA(block)) return(NULL)
  `[<-`(holder, unique(cells), holder[unique(cells)] + totals)
}

fold_at_once <- function(holder, site, values, ledger) {
  fold <- site$fold
  name <- called_name(fold)
  if (is.null(values) || length(fold) != 3 || !identical(fold[[2]], site$target) || !is.null(names(fold))) return(NULL)
  block <- values$side_by_side
  fun <- eval(fold[[1]], ledger)
  if (name %in% c("c", "append", "max", "min") && !is.null(block) && !is.object(holder) && !is.list(holder)) {
    return(fun(holder, stats::setNames(as.vector(block), if (is.matrix(block)) rep(rownames(block), ncol(block)) else names(block))))
  }
  if (name %in% c("rbind", "cbind") && is.matrix(holder) && !is.null(block)) {
    block <- if (is.matrix(block)) block else matrix(block, 1)
    colnames(block) <- if (length(site$aliases) > 0) rep(names(site$aliases), ncol(block))
    return(fun(holder, if (name == "rbind") t(block) else block))
  }
  items <- listed_results(values)
  forms <- unique(lapply(items, function(x) list(class(x), typeof(x), colnames(x), if (is.data.frame(x)) lapply(x, class))))
  is_alike <- length(forms) == 1 && (is.list(items[[1]]) || is.matrix(items[[1]]) || name %in% c("c", "append"))
  is_named_row <- length(site$aliases) > 0 && is.null(dim(items[[1]]))
  if (is_alike && !is_named_row && !name %in% c("cbind", "bind_cols")) do.call(if (name == "append") c else fun, c(list(holder), items))
}
