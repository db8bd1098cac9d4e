# Makes a loop's body a function of one iteration. R/for-roles.R has the terms.
#
# The function returns its `results`: the operands of the body's writes to outputs, and flags for what it came to. They
# come back as `fields`, each with a value for every iteration. The `loop` is an environment that collects all this.

rewrite_loop <- function(nest, env) {
  whole <- with_helpers(c(nest$setup, statements_of(nest$body)), names(nest$indices), env)
  attr(whole$body, "srcref") <- source_of_statements(nest$body, length(whole$body))
  loop <- list2env(list(
    env = env, indices = nest$indices, roles = roles_in(whole$body, whole$writes, nest$indices, env),
    own = assigned_in(whole$body, c("<-", "=", "for")), writes = first_writes(whole$writes),
    varying = c(names(nest$indices), names(whole$writes), whole$helpers),
    hidden = union(names(nest$indices), names(whole$writes)),
    mapped = nest$indices, scope = new.env(parent = env), count = 0, prologue = list(), epilogue = list(),
    results = list(), sites = list(), rewritten = list(), marks = list(), flags = list(), footprints = list(),
    shapes = list(), slice_reads = list()
  ))
  for (name in names(loop$roles)) prepare_variable(loop, name)
  loop$to_rewrite <- c(names(loop$roles)[fields_of(loop$roles, "role") != "temporary"], names(loop$flags), "<<-")
  loop$is_logged <- any(vapply(loop$roles, function(variable) isTRUE(variable$is_logged), NA))
  if (loop$is_logged) loop$log <- add_result(loop, "log", list())

  body <- rewrite_code(loop, without_removals(loop, whole$body), body_position())
  if (leaves_by(body, "next")) body <- bquote(for (.once in 1L) .(body))
  for (name in names(loop$roles)) finish_variable(loop, name)
  if (length(loop$results) == 0) add_result(loop, "none", NA)
  results <- as.call(c(quote(base::list), lapply(names(loop$results), as.name)))
  formals <- lapply(loop$mapped, function(x) substitute())
  loop$fun <- as.function(c(formals, block_of(loop$prologue, body, loop$epilogue, results)), loop$scope)
  loop$fields <- as.logical(loop$results)
  is_temporary <- fields_of(loop$roles, "role") %in% c("temporary", "scratch")
  loop$temporaries <- setdiff(names(loop$roles)[is_temporary], loop$removed)
  loop
}

# `rm()` of temporaries that the rest of the body has no use for waits for the end of the loop.
without_removals <- function(loop, body) {
  temporaries <- names(loop$roles)[fields_of(loop$roles, "role") == "temporary"]
  if (!"rm" %in% all.names(body) || leaves_by(body, "next")) return(body)
  for (k in which(vapply(as.list(body), called_name, "") == "rm")) {
    names <- as.character(body[[k]][-1])
    rest <- c(as.list(body)[-seq_len(k)], Filter(function(code) "function" %in% all.names(code), as.list(body)))
    if (is.null(names(body[[k]])) && all(names %in% setdiff(temporaries, all.names(block_of(rest))))) {
      loop$removed <- c(loop$removed, names)
      body[k] <- list(NULL)
    }
  }
  body
}

# The references to the source of the body's statements, for a block that has more before them.
source_of_statements <- function(body, length) {
  places <- if (called_name(body) == "{") attr(body, "srcref")
  if (is.list(places)) places[c(rep(1, length - length(places)), seq_along(places))]
}

new_variable <- function(loop, stem, initial) {
  loop$count <- loop$count + 1
  name <- as.name(paste0(".", stem, loop$count))
  if (!missing(initial)) loop$prologue <- c(loop$prologue, call("<-", name, initial))
  name
}

# A variable that the function returns. Unless it `simplifies`, each iteration's value comes back on its own.
add_result <- function(loop, stem, initial, simplifies = TRUE) {
  name <- new_variable(loop, stem, initial)
  loop$results[[as.character(name)]] <- simplifies
  name
}

# A variable of the function's environment.
add_constant <- function(loop, value, stem) {
  name <- new_variable(loop, stem)
  assign(as.character(name), value, loop$scope)
  name
}

set_at <- function(at, target, value) call(if (at$is_inner) "<<-" else "<-", target, value)

# Messages quote the user's code for ours.
standing_for <- function(loop, new, code) {
  if (is.call(new) && !identical(new, code)) loop$rewritten <- c(loop$rewritten, list(list(new, code)))
  new
}

prepare_variable <- function(loop, name) {
  variable <- loop$roles[[name]]
  is_certain <- vapply(variable$writes, function(write) write$at$is_certain, NA)
  repeats <- is_repeated(variable$writes)
  if (variable$role == "temporary") {
    if (!any(is_certain) && !name %in% names(loop$indices)) loop$flags[[name]] <- add_result(loop, "set", FALSE)
    return()
  }
  if (variable$role == "counter") {
    variable$start <- new_variable(loop, "start")
    steps <- (seq_along(loop$indices[[1]]) - 1L) * variable$step
    loop$mapped[[as.character(variable$start)]] <- variable$before + steps
    loop$prologue <- c(loop$prologue, call("<-", as.name(name), variable$start))
  } else {
    variable$copy <- add_constant(loop, variable$before, "before")
  }
  if (variable$role == "scratch") variable <- prepare_scratch(loop, name, variable)
  if (variable$role == "output") {
    is_sum <- vapply(variable$writes, function(write) write$kind == "add" && is.symbol(as_target(write$code)), NA)
    if (repeats && all(is_sum)) variable$part <- new_variable(loop, "part", 0L)
    if (variable$needs_slice && !is.null(variable$key)) variable <- prepare_slice(loop, variable, repeats)
    variable$is_logged <- repeats && is.null(variable$part) && is.null(variable$slice_flag)
  }
  loop$roles[[name]] <- variable
}

prepare_slice <- function(loop, variable, repeats) {
  key <- variable$key
  is_frame <- is.data.frame(variable$before)
  subscripts <- rep(list(substitute()), if (is_frame) 2 else length(key$access$subscripts))
  subscripts[key$positions] <- key$subscripts
  variable$slice_of <- function(root) {
    as.call(c(quote(`[`), if (is_frame) root else path_of(key$access, root), subscripts))
  }
  taken <- variable$slice_of(variable$copy)
  if (length(subscripts) > 1) taken$drop <- FALSE
  holder <- if (!is_frame) value_at_path(key$access, variable$before)
  is_empty_list <- is.list(holder) && is.null(attributes(holder)) && all(vapply(holder, is.null, NA))
  if (is_empty_list && length(key$positions) == 1) taken <- quote(base::list(NULL))
  variable$slice <- new_variable(loop, "own", taken)
  # The slice goes back whole, in place of each write to it.
  if (repeats && is.atomic(holder) && !is.null(holder)) variable$slice_flag <- new_variable(loop, "changed", FALSE)
  if (length(key$positions) == 0) {
    path <- path_of(key$access)
    note_shape(loop, call("length", path), key$access$variable, variable$reads[[1]]$code)
  }
  variable
}

# The value of this code must be the same after the loop as before it, or else the `read` was a dependence.
note_shape <- function(loop, code, variable, read = code) {
  loop$shapes <- c(loop$shapes, list(list(code = code, variable = variable, read = read)))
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
  if (!any(all.names(code) %in% loop$to_rewrite)) return(code)
  outer_marks <- loop$marks
  if (at$is_statement) {
    loop$marks <- list()
    at$is_inner_statement <- at$is_inner
  }
  name <- if (is.call(code)) written_variable(code, at, loop$env, loop$own) else ""
  new <- if (name %in% names(loop$roles)) rewrite_write(loop, code, name, at) else rewrite_read(loop, code, at)
  standing_for(loop, new, code)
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
    note_shape(loop, code, name)
    return(`[[<-`(code, 2, with_access(code[[2]], variable$copy)))
  }
  is_frame <- is.data.frame(variable$before)
  if (!is_written(variable, access)) {
    if (is_frame) note_shape(loop, call("nrow", as.name(name)), name, code)
    return(with_access(code, variable$copy, inner))
  }
  # What is left as it is, the compiler refuses.
  if (is.null(variable$slice) || !has_key(access, variable$key, variable)) return(code)
  if (any(unlist(lapply(variable$key$subscripts, all.vars)) %in% at$bound)) return(code)
  if (!isTRUE(variable$has_been_stored)) loop$slice_reads[[name]] <- code
  if (is_frame && length(access$fields) == 0) note_shape(loop, call("names", as.name(name)), name, code)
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
    sum <- call("+", variable$part, value_of(addend_of(target, code[[3]])))
    return(block_of(set_at(at, variable$part, sum), unknown))
  }
  if (!is.null(variable$slice)) kind <- "store"
  if (!is.null(variable$slice_flag)) {
    value <- new_variable(loop, "v")
    store <- standing_for(loop, set_at(at, in_slice(loop, target, variable, at), value), code)
    return(block_of(
      call("<-", value, value_of(code[[3]])), store, set_at(at, variable$slice_flag, TRUE), if (at$is_used) value
    ))
  }
  site <- rewrite_site(loop, code, variable, kind, at)
  fills_slice <- length(variable$key$positions) == length(variable$key$access$subscripts)
  if (at$is_certain && kind == "store" && fills_slice && !target_access(target)$is_deeper) {
    loop$roles[[name]]$has_been_stored <- TRUE
  }
  block_of(site, if (kind != "store") unknown)
}

# The value of `total <- total + x`, which no iteration knows. The compiler has its own, and this serves a replay.
.running_value <- function(name) NULL
