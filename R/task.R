# What the compiler needs to know of a call. Each element takes its own part of the `mapped` arguments, which are of one
# length. An expression has none, and is run once.
new_task <- function(mapped, fun, arguments, caller, simplify = FALSE, labelled = FALSE) {
  list(
    mapped = mapped, FUN = fun, arguments = arguments, caller = caller, simplify = simplify, labelled = labelled,
    prelude = prelude(),
    schedule = option_position("clstats.schedule", c("item", "group", "vector")),
    staging = option_position("clstats.staging", c("plain", "tuned", "spread"))
  )
}

# The position of an option's value among the choices, or 0 if it is not set.
option_position <- function(name, choices) {
  value <- getOption(name)
  if (is.null(value)) return(0L)
  if (length(value) != 1 || !value %in% choices) {
    stop("option `", name, "` must be NULL or one of ", quote_code(choices), ", not ", quote_code(value), call. = FALSE)
  }
  match(value, choices)
}

# R's functions that we define in the R we compile. They are only ever read, never called.
prelude <- function() {
  if (is.null(the$prelude)) {
    definitions <- new.env(parent = baseenv())
    for (file in list.files(system.file("prelude", package = "clstats"), full.names = TRUE)) {
      sys.source(file, definitions, keep.source = FALSE)
    }
    the$prelude <- definitions
  }
  the$prelude
}

# The name that one of R's own functions has in its namespace, for one that was passed as a value or renamed.
name_of_function <- function(fun, home) {
  exported <- if (isNamespace(home)) getNamespaceExports(home) else names(home)
  for (name in sort(exported, decreasing = TRUE, method = "radix")) {
    if (identical(get0(name, home, inherits = FALSE), fun)) return(name)
  }
  "<internal>"
}

# The code comes in a list, so that passing it does not evaluate it.
deparse_code <- function(wrapped) deparse1(wrapped[[1]], backtick = TRUE)
