# A replay sees the variables as they were, and has other random functions. R's own environments are left alone: each
# function is copied into a *mirror* of its environment, which is a child that holds just what differs.

# `variables` are those that the compiler read. Gives `copy()`, and `release()`, after which the copies see today's R.
# Without `replacements` the copies are for the compiler, which knows a package's functions by their addresses.
mirror_scopes <- function(variables, replacements = NULL) {
  mirrors <- utils::hashtab("address")
  copies <- utils::hashtab("address")
  is_for_r <- !is.null(replacements)
  read_from <- function(env) vapply(variables$environments, identical, NA, env)

  # It has a layer for functions below that for data, since a call passes over data of the same name.
  mirror_of <- function(env) {
    if (!is.null(mirrors[[env]])) return(mirrors[[env]])
    mirror <- mirrors[[env]] <- new.env(parent = new.env(parent = env))
    for (k in which(read_from(env))) {
      value <- variables$values[[k]]
      if (!is_for_r || !is.symbol(value)) bind(mirror, as.character(variables$names[[k]]), value)
    }
    if (is_for_r) {
      for (operator in c("::", ":::")) assign(operator, qualifier(get(operator)), parent.env(mirror))
    }
    mirror
  }
  bind <- function(mirror, name, value, is_inside = FALSE) {
    force(value)
    force(is_inside)
    delayedAssign(name, copy(value, is_inside), assign.env = if (is.function(value)) parent.env(mirror) else mirror)
  }
  qualifier <- function(operator) {
    force(operator)
    function(pkg, name) copy(do.call(operator, list(substitute(pkg), substitute(name))))
  }

  # `is_inside` says that one of the `drawing_functions` has led to it.
  copy_closure <- function(fun, is_inside) {
    home <- environment(fun)
    is_inside <- is_inside || (is_for_r && isTRUE(replacements[[fun]]))
    is_followed <- !isNamespace(home) || (is_for_r && (is_inside || any(read_from(home))))
    if (!is_followed || identical(home, prelude())) return(fun)
    mirror <- mirror_of(home)
    if (is_for_r) bind_called(fun, mirror, is_inside)
    twin <- `environment<-`(fun, mirror)
    if (isdebugged(fun)) debug(twin)
    # UseMethod() looks for methods where the generic was called.
    if (!is_inside || !"UseMethod" %in% all.names(body(fun))) return(twin)
    eval(bquote(function(...) .(twin)(...)), mirror)
  }
  # The compiler has not read what is in skipped code, or in an edited function.
  bind_called <- function(fun, mirror, is_inside) {
    home <- environment(fun)
    called <- if (is_inside) callees_that_draw(fun, replacements) else called_in(body(fun))
    for (name in setdiff(called, names(parent.env(mirror)))) {
      found <- peek_at(name, home, inherits = TRUE)$value
      if (typeof(found) == "closure" && !exists(name, mirror, inherits = FALSE)) bind(mirror, name, found, is_inside)
    }
  }
  copy <- function(value, is_inside = FALSE) {
    if (typeof(value) == "closure" && !isS4(value)) {
      if (is_for_r && is.function(replacements[[value]])) return(replacements[[value]])
      if (is.null(utils::gethash(copies, value))) utils::sethash(copies, value, copy_closure(value, is_inside))
      return(utils::gethash(copies, value))
    }
    if (inherits(value, "formula") && is.environment(environment(value))) {
      environment(value) <- mirror_of(environment(value))
    }
    if (is.environment(value) && any(read_from(value))) return(mirror_of(value))
    if (typeof(value) == "list" && !is.data.frame(value) && (is_for_r || !inherits(value, "lm"))) {
      parts <- unclass(value)
      for (k in which(!vapply(parts, is.atomic, NA) & lengths(parts) > 0)) parts[[k]] <- copy(parts[[k]])
      value <- `class<-`(parts, oldClass(value))
    }
    value
  }
  release <- function() {
    utils::maphash(mirrors, function(env, mirror) {
      for (layer in list(mirror, parent.env(mirror))) rm(list = names(layer), envir = layer)
    })
  }
  list(copy = copy, release = release)
}

called_in <- function(code) setdiff(all.names(code, unique = TRUE), all.vars(code))

# The functions and S3 methods that one of a package names, and from which a few calls lead to a generator.
callees_that_draw <- function(fun, replacements, depth = 3) {
  home <- topenv(environment(fun))
  names <- unique(unlist(lapply(c(formals(fun), list(body(fun))), all.names)))
  if ("UseMethod" %in% names) {
    generic <- utils::isS3stdGeneric(fun)
    names <- c(names, if (isTRUE(generic)) names(home)[startsWith(names(home), paste0(names(generic), "."))])
  }
  Filter(function(name) {
    callee <- if (nzchar(name)) get0(name, home, mode = "function")
    if (typeof(callee) != "closure") return(FALSE)
    is_near <- depth > 0 && identical(environment(callee), home)
    !is.null(replacements[[callee]]) || (is_near && length(callees_that_draw(callee, replacements, depth - 1)) > 0)
  }, names)
}
