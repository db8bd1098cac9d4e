# Sends functions to another process with the variables that they may read.
#
# R would send a closure's frames whole and the global environment not at all, and future's search for globals puts
# those of all closures in one scope. Here each environment is mirrored by one that holds only the names that the code
# mentions, so scoping is unchanged and the worker's own globals are out of sight.

# The prelude is known by its address, so a worker must use its own.
pack_for_worker <- function(values) {
  mark_prelude <- function(reference) if (identical(reference, prelude())) "prelude"
  serialize(self_contained(values), NULL, refhook = mark_prelude)
}

unpack_on_worker <- function(bytes) unserialize(bytes, refhook = function(mark) prelude())

self_contained <- function(values) {
  mirrors <- utils::hashtab("address")
  homes <- list()
  # Any string may be the name of a function, as in do.call().
  strings <- character()

  mirror_of <- function(env) {
    if (is_on_workers(env) && !isNamespace(env)) return(env)
    if (is.null(mirrors[[env]])) {
      utils::sethash(mirrors, env, new.env(parent = if (isNamespace(env)) env else mirror_of(parent.env(env))))
    }
    mirrors[[env]]
  }

  bind <- function(mirror, name, found) {
    if (length(found) == 0 || exists(name, mirror, inherits = FALSE)) return()
    mirror[[name]] <- NULL # ends the search of a function that calls itself
    mirror[[name]] <- copy_all(found)[[1]]
  }

  # A call passes over variables that are not functions, so the search goes on until it meets one that is.
  carry <- function(name, env, only_functions) {
    while (!is_on_workers(env)) {
      found <- binding_in(env, name)
      if (length(found) > 0 && is.function(found[[1]])) return(bind(mirror_of(env), name, found))
      if (!only_functions) bind(mirror_of(env), name, found)
      only_functions <- only_functions || length(found) > 0
      env <- parent.env(env)
    }
    if (isNamespace(env)) bind(mirror_of(env), name, global_seen_from(env, name, only_functions))
  }

  copy <- function(value) {
    if (is.character(value) && length(value) == 1) strings <<- c(strings, value)
    if (inherits(value, "formula") && is.environment(environment(value)) && !is_on_workers(environment(value))) {
      for (name in all.names(value, unique = TRUE)) carry(name, environment(value), FALSE)
      environment(value) <- mirror_of(environment(value))
    }
    if (is.environment(value) && !is_on_workers(value)) return(mirror_of(value))
    if (typeof(value) != "closure" || is_on_workers(environment(value))) return(value)
    home <- environment(value)
    homes <<- unique(c(homes, home))
    leaves <- leaves_of(list(formals(value), body(value)))
    symbols <- unique(as.character(Filter(is.symbol, leaves)))
    strings <<- c(strings, unlist(Filter(is.character, leaves)), paste0(symbols, "<-"))
    for (name in setdiff(symbols, c("", names(formals(value))))) carry(name, home, FALSE)
    for (name in intersect(symbols, names(formals(value)))) carry(name, home, TRUE)
    environment(value) <- mirror_of(home)
    value
  }
  copy_all <- function(values) rapply(values, copy, how = "replace")

  values <- copy_all(values)
  # A method is never named, so those of the user's go wherever a function does.
  strings <- c(strings, Filter(is_method_name, grep(".", ls(globalenv()), fixed = TRUE, value = TRUE)))
  repeat {
    searched <- list(unique(strings), homes)
    for (home in homes) for (name in Filter(can_be_name, searched[[1]])) carry(name, home, TRUE)
    if (identical(searched, list(unique(strings), homes))) return(values)
  }
}

is_on_workers <- function(env) {
  isNamespace(env) || identical(env, baseenv()) || identical(env, emptyenv()) || identical(env, prelude())
}

is_method_name <- function(name) {
  is.function(peek_at(name, globalenv())$value) && utils::isS3method(name, envir = globalenv())
}

can_be_name <- function(text) !is.na(text) && nzchar(text) && nchar(text, "bytes") <= 10000

# A list of the variable's value, or an empty one if it has none, as a missing argument does not.
binding_in <- function(env, name) {
  if (!exists(name, env, inherits = FALSE)) return(list())
  tryCatch(list(get(name, env, inherits = FALSE)), error = function(error) list())
}

# The same for a name that a namespace leaves to the global environment.
global_seen_from <- function(namespace, name, only_functions) {
  found <- binding_in(globalenv(), name)
  seen <- if (length(found) > 0) get0(name, namespace, if (only_functions) "function" else "any")
  if (identical(list(seen), found)) found else list()
}

leaves_of <- function(code) {
  if (!is.call(code) && !is.list(code)) return(list(code))
  do.call(c, lapply(unname(as.list(code)), leaves_of), quote = TRUE)
}
