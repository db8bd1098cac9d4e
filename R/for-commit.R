# Does what the iterations of a loop would have done to its outputs: by R's own statements in their order, or all at
# once where that comes to the same. It works in a *ledger* of copies, so that the caller's variables change together.

commit_loop <- function(loop, outcome, last, env, call) {
  count <- length(loop$indices[[1]])
  fields <- stats::setNames(fields_in(outcome, length(loop$fields)), names(loop$results))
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
  if (length(failed) > 0) commit_failures(loop, failed, ledger)
  check_reads(loop, ledger, env, call)

  setters <- lapply(stats::setNames(nm = loop$temporaries), function(name) flagged(loop$flags[[name]]))
  suspendInterrupts({
    list2env(lapply(loop$indices, `[[`, count), env)
    for (name in names(loop$roles)) {
      variable <- loop$roles[[name]]
      if (variable$role == "counter") assign(name, variable$before + count * variable$step, env)
      if (variable$role == "output" && exists(name, ledger, inherits = FALSE)) assign(name, ledger[[name]], env)
    }
    assign_temporaries(lapply(Filter(length, setters), function(each) each[[length(each)]]), last, env)
    if (!is.null(loop$removed)) rm(list = intersect(loop$removed, names(env)), envir = env)
  })
}

fields_in <- function(outcome, count) {
  if (!is.null(outcome$by_field)) return(outcome$by_field)
  lapply(seq_len(count), function(k) list(listed = lapply(outcome$listed, function(x) if (is.list(x)) x[[k]] else NA)))
}

# An iteration that failed leaves NA at those of its places that R can find without it.
commit_failures <- function(loop, failed, ledger) {
  for (site in loop$sites) {
    if (site$kind != "store" || any(all.vars(site$target)[-1] %in% c(names(loop$roles), site$operands))) next
    for (k in failed) eval(call("<-", site$target, NA), list2env(lapply(loop$indices, `[[`, k), ledger))
  }
}

refuse_dependence <- function(loop, name, read, call, advice = NULL) {
  write <- quote_code(loop$writes[[name]])
  reason <- paste0("it reads what an earlier iteration may have left in `", name, "` by ", write, advice)
  stop(refusal_condition(list(list(code = read, reason = reason, variable = name)), call, dependence_remedy))
}

# What iterations read of an output as it was before the loop must have stayed so.
check_reads <- function(loop, ledger, env, call) {
  for (shape in loop$shapes) {
    if (!identical(eval(shape$code, ledger), eval(shape$code, env))) {
      advice <- "; give it its full size and all its columns before the loop"
      refuse_dependence(loop, shape$variable, shape$read, call, advice)
    }
  }
  by_column <- function(x, test) vapply(if (is.data.frame(x)) x else list(x), test, NA)
  holds_numbers <- function(x) is.numeric(x) || is.logical(x)
  for (name in names(loop$slice_reads)) {
    variable <- loop$roles[[name]]
    part <- if (is.data.frame(variable$before)) as.name(name) else path_of(variable$key$access)
    held_numbers <- by_column(eval(part, env), function(x) holds_numbers(x) && !all(is.na(x)))
    if (any(held_numbers & !by_column(eval(part, ledger), holds_numbers)[seq_along(held_numbers)])) {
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
    reads_itself <- sum(all.vars(site$target, unique = FALSE) == site$variable) > 1
    if (length(others) > 0 || reads_itself) c(site$variable, others)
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
  indices <- lapply(names(loop$indices), function(name) take(name, loop$indices[[name]][reached]))
  eval(call("for", quote(.k), seq_along(reached), block_of(indices, statements)), ledger)
}
