# Makes a loop's body a function of one iteration. See R/for-roles.R for the terms.
#
# A write to an output is a *site*. The function keeps the site's operands in variables, and returns those as its
# `fields`. What is left is the site's `statement`, which R runs afterwards:
#
#   if (p < 0.05) hits[i, ] <- c(b, p)     if (p < 0.05) { .v1 <- c(b, p); .done2 <- TRUE }     hits[i, ] <- (.v1)
#
# If an iteration may come to a site many times, it returns a log of all its sites instead.

rewrite_loop <- function(nest, env, call) {
  statements <- c(nest$setup, statements_of(nest$body))
  whole <- with_helpers(statements, names(nest$indices), env)
  attr(whole$body, "srcref") <- source_of_statements(nest$body, length(whole$body))
  loop <- list2env(list(
    env = env, roles = roles_in(whole$body, whole$writes, nest$indices, env), indices = nest$indices,
    own = assigned_in(whole$body, c("<-", "=", "for")), varying = c(names(nest$indices), names(whole$writes), whole$helpers),
    mapped = nest$indices, scope = new.env(parent = env), count = 0, prologue = list(), epilogue = list(), results = list(),
    sites = list(), rewritten = list(), marks = list(), shapes = list(), flags = list(), footprints = list(), row_reads = list(),
    slice_reads = list()
  ))
  for (name in names(loop$roles)) prepare_variable(loop, name)
  loop$is_logged <- any(vapply(loop$roles, function(variable) isTRUE(variable$is_logged), NA))
  if (loop$is_logged) add_result(loop, list(), "log")

  body <- rewrite_code(loop, whole$body, body_position())
  if (leaves_by(body, "next")) body <- bquote(for (.once in 1L) .(body))
  for (name in names(loop$roles)) finish_variable(loop, name)
  results <- lapply(c(names(loop$results), if (length(loop$results) == 0) ".none"), as.name)
  code <- c(loop$prologue, if (length(loop$results) == 0) quote(.none <- NA), body, loop$epilogue, as.call(c(quote(base::list), results)))
  loop$fun <- as.function(c(lapply(loop$mapped, function(x) substitute()), as.call(c(quote(`{`), code))), loop$scope)
  loop$fields <- c(as.logical(loop$results), if (length(loop$results) == 0) TRUE)
  loop$writes <- first_writes(whole$writes)
  loop$hidden <- union(names(nest$indices), names(whole$writes))
  loop$temporaries <- names(Filter(function(variable) variable$role %in% c("temporary", "scratch"), loop$roles))
  loop
}

# The references to the source of the body's statements, for a block that has more before them.
source_of_statements <- function(body, length) {
  places <- if (called_name(body) == "{") attr(body, "srcref")
  if (is.list(places)) places[c(rep(1, length - length(places)), seq_along(places))]
}

new_variable <- function(loop, stem, initial) {
  name <- as.name(paste0(".", stem, loop$count <- loop$count + 1))
  if (!missing(initial)) loop$prologue <- c(loop$prologue, call("<-", name, initial))
  name
}

# A variable that the function returns. Unless it `simplifies`, each iteration's value comes back on its own.
add_result <- function(loop, initial, stem, simplifies = TRUE) {
  name <- new_variable(loop, stem, initial)
  loop$results[[as.character(name)]] <- simplifies
  if (stem == "log") loop$log <- name
  name
}

# A variable of the function's environment.
add_constant <- function(loop, value, stem) {
  name <- new_variable(loop, stem)
  assign(as.character(name), value, loop$scope)
  name
}

set_at <- function(at, target, value) call(if (at$is_inner) "<<-" else "<-", target, value)

block_of <- function(...) as.call(c(quote(`{`), unlist(list(...))))

prepare_variable <- function(loop, name) {
  variable <- loop$roles[[name]]
  is_certain <- vapply(variable$writes, function(write) write$at$is_certain, NA)
  repeats <- vapply(variable$writes, function(write) write$at$repeats, NA)
  if (variable$role == "temporary") {
    if (!any(is_certain) && !name %in% names(loop$indices)) loop$flags[[name]] <- add_result(loop, FALSE, "set")
    return()
  }
  if (variable$role == "counter") {
    variable$start <- new_variable(loop, "start")
    loop$mapped[[as.character(variable$start)]] <- variable$before + (seq_along(loop$indices[[1]]) - 1L) * variable$step
    loop$prologue <- c(loop$prologue, call("<-", as.name(name), variable$start))
  } else {
    variable$copy <- add_constant(loop, variable$before, "before")
  }
  if (variable$role == "scratch") variable <- prepare_scratch(loop, name, variable)
  if (variable$role == "output") {
    is_sum <- vapply(variable$writes, function(write) write$kind == "add" && is.symbol(as_target(write$code)), NA)
    if (any(repeats) && all(is_sum)) variable$part <- new_variable(loop, "part", 0L)
    if (variable$needs_slice && !is.null(variable$key)) variable <- prepare_slice(loop, variable, any(repeats))
    variable$is_logged <- any(repeats) && is.null(variable$part) && is.null(variable$slice_flag)
  }
  loop$roles[[name]] <- variable
}

prepare_slice <- function(loop, variable, repeats) {
  key <- variable$key
  is_frame <- is.data.frame(variable$before)
  subscripts <- rep(list(substitute()), if (is_frame) 2 else length(key$access$subscripts))
  subscripts[key$positions] <- key$subscripts
  variable$slice_of <- function(root) as.call(c(quote(`[`), if (is_frame) root else path_of(key$access, root), subscripts))
  taken <- variable$slice_of(variable$copy)
  if (length(subscripts) > 1) taken$drop <- FALSE
  variable$slice <- new_variable(loop, "own", taken)
  # The slice goes back whole, in place of each write to it.
  if (repeats && !is_frame && !is.null(eval(path_of(key$access, variable$copy), loop$scope))) {
    variable$slice_flag <- new_variable(loop, "changed", FALSE)
  }
  variable
}

# The access of a slice that stands for this one of its variable.
in_slice <- function(loop, code, variable, at) {
  root <- variable$slice
  if (!is.data.frame(variable$before)) {
    # The slice is of the fields, so those are left out.
    strip <- function(code) if (is.null(access_of(code)$operator)) root else `[[<-`(code, 2, strip(code[[2]]))
    code <- strip(code)
  }
  inner <- function(subscript, k) rewrite_code(loop, subscript, operand_position(at))
  with_access(code, root, function(subscript, k) if (k %in% variable$key$positions) 1L else inner(subscript), inner)
}

operand_position <- function(at) replace(at, c("is_certain", "is_used", "is_statement"), list(FALSE, TRUE, FALSE))

finish_variable <- function(loop, name) {
  variable <- loop$roles[[name]]
  root <- as.name(name)
  at <- body_position()
  site <- if (!is.null(variable$part)) {
    rewrite_site(loop, call("<-", root, call("+", root, variable$part)), variable["before"], "add", at)
  } else if (!is.null(variable$slice_flag)) {
    at$is_certain <- FALSE
    store <- call("<-", variable$slice_of(root), call("c", variable$slice))
    call("if", variable$slice_flag, rewrite_site(loop, store, variable["before"], "store", at))
  }
  loop$epilogue <- c(loop$epilogue, site, if (variable$role == "scratch") finish_scratch(loop, name, variable))
}

rewrite_code <- function(loop, code, at) {
  if (!any(all.names(code) %in% names(loop$roles))) return(code)
  outer_marks <- loop$marks
  if (at$is_statement) {
    loop$marks <- list()
    at$is_inner_statement <- at$is_inner
  }
  name <- if (is.call(code)) written_variable(code, at, loop$env, loop$own) else ""
  new <- if (name %in% names(loop$roles)) rewrite_write(loop, code, name, at) else rewrite_read(loop, code, at)
  if (is.call(new) && !identical(new, code)) loop$rewritten <- c(loop$rewritten, list(list(new, code)))
  if (at$is_statement) {
    if (length(loop$marks) > 0) new <- block_of(unique(loop$marks), new)
    loop$marks <- outer_marks
  }
  new
}

rewrite_parts <- function(loop, code, at) {
  if (is.call(code)) visit_parts(code, at, function(part, at) rewrite_code(loop, part, at)) else code
}

rewrite_read <- function(loop, code, at) {
  asks_shape <- called_name(code) %in% shape_functions && length(code) == 2
  name <- access_of(if (asks_shape) code[[2]] else code)$variable
  variable <- if (!is.null(name) && !name %in% at$bound) loop$roles[[name]]
  if (is.null(variable) || variable$role %in% c("temporary", "counter")) {
    return(rewrite_parts(loop, code, if (called_name(code) == "~") replace(at, "is_masked", TRUE) else at))
  }
  access <- access_of(if (asks_shape) code[[2]] else code, variable$is_frame)
  if (asks_shape && !is.null(access$operator)) return(rewrite_parts(loop, code, at))
  if (variable$role == "scratch") return(read_scratch(loop, code, access, variable, asks_shape, at))
  inner <- function(subscript, k) rewrite_code(loop, subscript, operand_position(at))
  if (at$is_masked) return(code)
  if (asks_shape) {
    loop$shapes <- c(loop$shapes, list(list(code = code, variable = name)))
    return(`[[<-`(code, 2, with_access(code[[2]], variable$copy)))
  }
  if (!is_written(variable, access)) {
    if (is.data.frame(variable$before)) loop$shapes <- c(loop$shapes, list(list(code = call("nrow", as.name(name)), variable = name, read = code)))
    return(with_access(code, variable$copy, inner, inner))
  }
  if (is.null(variable$slice) || !has_key(access, variable$key, variable) || any(unlist(lapply(variable$key$subscripts, all.vars)) %in% at$bound)) return(code)
  if (!isTRUE(variable$has_been_stored)) loop$slice_reads[[name]] <- code
  if (is.data.frame(variable$before) && length(access$fields) == 0) {
    loop$shapes <- c(loop$shapes, list(list(code = call("names", as.name(name)), variable = name, read = code)))
  }
  in_slice(loop, code, variable, at)
}

rewrite_write <- function(loop, code, name, at) {
  variable <- loop$roles[[name]]
  if (called_name(code) == "<<-" && !at$is_inner) code[[1]] <- quote(`<-`)
  if (variable$role %in% c("temporary", "counter")) {
    code <- rewrite_parts(loop, code, at)
    flag <- loop$flags[[name]]
    if (is.null(flag)) return(code)
    if (called_name(code) == "for") return(block_of(set_at(at, flag, TRUE), code))
    return(block_of(code, set_at(at, flag, TRUE), if (at$is_used) as_target(code)))
  }
  if (variable$role == "scratch") return(write_scratch(loop, code, variable, at))

  kind <- kind_of_write(list(variable = name, code = code))
  target <- as_target(code)
  value_of <- function(part) rewrite_code(loop, part, operand_position(at))
  unknown <- if (at$is_used) as.call(list(add_constant(loop, .running_value, "unusable"), name))
  if (!is.null(variable$part)) {
    return(block_of(set_at(at, variable$part, call("+", variable$part, value_of(addend_of(target, code[[3]])))), unknown))
  }
  if (!is.null(variable$slice)) kind <- "store"
  if (!is.null(variable$slice_flag)) {
    value <- new_variable(loop, "v")
    return(block_of(call("<-", value, value_of(code[[3]])), set_at(at, in_slice(loop, target, variable, at), value),
                    set_at(at, variable$slice_flag, TRUE), if (at$is_used) value))
  }
  site <- rewrite_site(loop, code, variable, kind, at)
  if (at$is_certain && kind == "store" && !access_of(target)$is_deeper && length(variable$key$positions) == length(variable$key$access$subscripts)) {
    loop$roles[[name]]$has_been_stored <- TRUE
  }
  block_of(site, if (kind != "store") unknown)
}

# The code that notes a site's operands. The site itself is added to the loop's.
rewrite_site <- function(loop, code, variable, kind, at) {
  target <- as_target(code)
  name <- assigned_name(code)
  outputs <- names(Filter(function(each) each$role == "output", loop$roles))
  steps <- list()
  operands <- character()
  # The operand's value as R will find it.
  note <- function(part, simplifies = TRUE) {
    if (length(all.vars(part)) == 0 && calls_only(part, arithmetic_functions)) return(part)
    is_kept <- !loop$is_logged
    own <- if (!is_kept) new_variable(loop, "v") else if (at$is_certain) add_result(loop, stem = "v", simplifies = simplifies) else add_result(loop, NA, "v", simplifies)
    step <- call(if (at$is_inner && is_kept) "<<-" else "<-", own, rewrite_code(loop, part, operand_position(at)))
    loop$rewritten <- c(loop$rewritten, list(list(step, code)))
    steps <<- c(steps, step)
    operands <<- c(operands, as.character(own))
    call("(", own)
  }
  # R computes what it can of a subscript: the indices, and what the outputs themselves hold.
  note_subscript <- function(part, k) {
    on_device <- c(setdiff(loop$varying, c(outputs, setdiff(names(loop$indices), names(loop$roles)))), at$bound)
    if (!any(all.vars(part) %in% on_device) && calls_only(part, plain_functions)) {
      is_cheap <- is.symbol(part) || calls_only(part, arithmetic_functions) || !any(all.vars(part) %in% names(loop$indices))
      if (is_cheap || is.character(tryCatch(eval(part, lapply(loop$indices, `[[`, 1), loop$env), error = function(error) NULL)) || any(all.vars(part) %in% outputs)) return(part)
    }
    if (called_name(part) %in% arithmetic_functions && any(all.vars(part) %in% outputs)) {
      return(as.call(c(part[[1]], lapply(as.list(part)[-1], note_subscript))))
    }
    note(part)
  }

  holds_any_type <- !is.atomic(tryCatch(eval(path_of(access_of(target), quote(x)), list(x = variable$before)), error = function(error) list())) &&
    !is.data.frame(variable$before)
  value <- code[[3]]
  aliases <- list()
  if (kind == "store") value <- note(value, !holds_any_type && !access_of(target)$is_deeper)
  if (kind == "add") value <- note(addend_of(target, value))
  for (k in if (kind == "fold") which(!vapply(as.list(value), identical, NA, target))[-1]) {
    # rbind() names a row after its variable.
    is_named <- is.symbol(value[[k]]) && called_name(value) %in% c("rbind", "cbind")
    noted <- note(value[[k]], !holds_any_type)
    if (is_named) aliases[[as.character(value[[k]])]] <- noted else value[k] <- list(noted)
  }
  place <- with_access(target, as.name(name), note_subscript, note_subscript)
  whole <- switch(kind, store = value, add = call("+", place, value),
    fold = as.call(lapply(as.list(value), function(part) if (identical(part, target)) place else part)))
  site <- list(
    variable = name, kind = kind, target = place, value = if (kind == "fold") whole[[length(whole)]] else value, operands = operands, aliases = aliases,
    statement = block_of(Map(function(name, value) call("<-", as.name(name), value), names(aliases), aliases, USE.NAMES = FALSE), call("<-", place, whole)),
    fold = if (kind == "fold") whole, is_keyed = !is.null(variable$key), code = code
  )
  if (length(aliases) > 0) site$value <- aliases[[length(aliases)]]

  if (!is.null(variable$slice)) {
    steps <- c(steps, set_at(at, in_slice(loop, place, variable, at), value))
  }
  if (loop$is_logged) {
    entry <- as.call(c(quote(base::list), length(loop$sites) + 1L, lapply(operands, as.name)))
    steps <- c(steps, set_at(at, bquote(.(loop$log)[[base::length(.(loop$log)) + 1L]]), entry))
  } else if (!at$is_certain) {
    site$flag <- as.character(add_result(loop, FALSE, "done"))
    steps <- c(steps, set_at(at, as.name(site$flag), TRUE))
  }
  loop$sites <- c(loop$sites, list(site))
  block_of(steps, if (at$is_used && kind == "store") value)
}

# The value of `total <- total + x`, which no iteration knows. The compiler has its own, and this serves a replay.
.running_value <- function(name) NULL
