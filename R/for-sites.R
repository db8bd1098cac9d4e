# A write to an output is a *site*. An iteration keeps the site's operands in variables, and returns those. What is left
# is the site's `statement`, which R runs afterwards:
#
#   if (p < 0.05) hits[i, ] <- c(b, p)     if (p < 0.05) { .v1 <- c(b, p); .done2 <- TRUE }     hits[i, ] <- (.v1)
#
# If an iteration may come to a site many times, it returns a log of all its sites instead.

# Gives the code that notes the operands, and adds the site to the loop's.
rewrite_site <- function(loop, code, variable, kind, at) {
  steps <- list()
  operands <- character()
  # Gives the operand as R will find it.
  note <- function(part, simplifies = TRUE) {
    if (length(all.vars(part)) == 0 && calls_only(part, arithmetic_functions)) return(part)
    own <- if (loop$is_logged) new_variable(loop, "v") else add_result(loop, "v", simplifies = simplifies)
    if (!loop$is_logged && !at$is_certain) loop$prologue <- c(loop$prologue, call("<-", own, NA))
    value <- rewrite_code(loop, part, operand_position(at))
    steps <<- c(steps, standing_for(loop, if (loop$is_logged) call("<-", own, value) else set_at(at, own, value), code))
    operands <<- c(operands, as.character(own))
    call("(", own)
  }

  site <- site_of(loop, code, variable, kind, at, note)
  site$operands <- operands
  if (!is.null(variable$slice)) {
    steps <- c(steps, standing_for(loop, set_at(at, in_slice(loop, site$target, variable, at), site$value), code))
  }
  if (loop$is_logged) {
    entry <- as.call(c(quote(base::list), length(loop$sites) + 1L, lapply(operands, as.name)))
    steps <- c(steps, set_at(at, bquote(.(loop$log)[[base::length(.(loop$log)) + 1L]]), entry))
  } else if (!at$is_certain) {
    site$flag <- as.character(add_result(loop, "done", FALSE))
    steps <- c(steps, set_at(at, as.name(site$flag), TRUE))
  }
  loop$sites <- c(loop$sites, list(site))
  block_of(steps, if (at$is_used && kind == "store") site$value)
}

# As R does, it takes the value before the subscripts.
site_of <- function(loop, code, variable, kind, at, note) {
  target <- as_target(code)
  access <- target_access(target)
  is_typed <- is.data.frame(variable$before) || is.atomic(value_at_path(access, variable$before))
  value <- code[[3]]
  if (kind == "store") value <- note(value, is_typed && !access$is_deeper)
  if (kind == "add") value <- note(addend_of(target, value))
  is_target <- if (kind == "fold") vapply(as.list(value), identical, NA, target)
  # rbind() names a row after its variable.
  aliases <- list()
  for (k in if (kind == "fold") which(!is_target)[-1]) {
    is_named <- is.symbol(value[[k]]) && called_name(value) %in% c("rbind", "cbind")
    noted <- note(value[[k]], is_typed)
    if (is_named) aliases[[as.character(value[[k]])]] <- noted else value[k] <- list(noted)
  }

  place <- with_access(target, as.name(access$variable), function(part, k) subscript_for_r(loop, part, at, note))
  if (kind == "fold") value[[which(is_target)]] <- place
  aliasing <- lapply(names(aliases), function(name) call("<-", as.name(name), aliases[[name]]))
  site <- list(
    variable = access$variable, kind = kind, target = place, value = value, aliases = aliases,
    statement = block_of(aliasing, call("<-", place, if (kind == "add") call("+", place, value) else value)),
    is_keyed = !is.null(variable$key)
  )
  if (kind == "fold") {
    site$fold <- value
    site$value <- if (length(aliases) > 0) aliases[[length(aliases)]] else value[[max(which(!is_target))]]
  }
  site
}

# R computes what it can of a subscript: arithmetic on the indices, names, and what the outputs themselves hold.
subscript_for_r <- function(loop, part, at, note) {
  outputs <- names(loop$roles)[fields_of(loop$roles, "role") == "output"]
  indices <- setdiff(names(loop$indices), names(loop$roles))
  names <- all.vars(part)
  reads_output <- any(names %in% outputs)
  if (!any(names %in% c(setdiff(loop$varying, c(outputs, indices)), at$bound)) && calls_only(part, plain_functions)) {
    if (reads_output || !any(names %in% indices) || calls_only(part, arithmetic_functions)) return(part)
    first <- tryCatch(eval(part, lapply(loop$indices, `[[`, 1), loop$env), error = function(error) NULL)
    if (is.character(first)) return(part)
  }
  if (!reads_output || !called_name(part) %in% arithmetic_functions) return(note(part))
  as.call(c(part[[1]], lapply(as.list(part)[-1], function(operand) subscript_for_r(loop, operand, at, note))))
}
