# Reads the code of a loop's body: where it assigns to the caller's variables, and to which parts of them.

# Functions that evaluate code in a frame of their own: among a data frame's columns, or otherwise.
masking_functions <- c(
  "with", "within", "transform", "subset", "mutate", "transmute", "summarise", "summarize", "filter", "arrange",
  "group_by", "count", "select", "reframe", "tibble"
)
framing_functions <- c("function", "local", "replicate", "%dopar%", masking_functions)
printing_functions <- c("print", "cat", "message", "setTxtProgressBar", "flush.console", "writeLines", "str")

# Where a piece of code stands in the body.
#   is_certain    every iteration runs it, once
#   repeats       an iteration may run it more than once
#   is_used       its value is
#   is_statement  no expression holds it
#   is_inner      it has a frame of its own, in which the names `bound` are local
#   is_masked     its names may be columns
body_position <- function() {
  list(is_certain = TRUE, repeats = FALSE, is_used = FALSE, is_statement = TRUE, is_inner = FALSE, is_masked = FALSE,
       bound = character())
}

position_inside <- function(code, name, k, at) {
  outer <- at
  at[c("is_certain", "is_used", "is_statement")] <- list(FALSE, TRUE, FALSE)
  if (name == "{") {
    at$is_certain <- outer$is_certain && !any(vapply(as.list(code)[seq_len(k - 1)], leaves_by, NA, "next"))
    at[c("is_used", "is_statement")] <- list(outer$is_used && k == length(code), TRUE)
  } else if (name == "if" && k > 2) {
    at[c("is_used", "is_statement")] <- list(outer$is_used, TRUE)
  } else if (name %in% c("while", "repeat") || (name == "for" && k == 4)) {
    at[c("repeats", "is_used", "is_statement")] <- list(TRUE, k < length(code), k == length(code))
  } else if (name %in% c("<-", "=", "(")) {
    at$is_certain <- outer$is_certain
  } else if (name %in% c("try", "tryCatch", "suppressWarnings", "suppressMessages")) {
    at$is_used <- outer$is_used
    at$is_handler <- name == "tryCatch" && called_name(code[[k]]) == "function"
  } else if (name %in% framing_functions && (k > 2 || !name %in% masking_functions || name == "tibble")) {
    at$bound <- c(at$bound, if (name == "function") names(code[[2]]), assigned_in(code[[k]], c("<-", "=", "for")))
    at$repeats <- outer$repeats || !isTRUE(outer$is_handler)
    at[c("is_inner", "is_statement", "is_handler")] <- list(TRUE, name == "function", FALSE)
    at$is_masked <- at$is_masked || name %in% masking_functions
  }
  at
}

# Calls `visit(part, position)` on each part of a call, and puts what it gives in their places.
visit_parts <- function(code, at, visit) {
  name <- called_name(code)
  parts <- switch(name,
    "function" = 3,
    "$" = , "@" = 2,
    "for" = 3:4,
    "quote" = , "::" = , ":::" = NULL,
    seq_along(code)[seq_along(code) > 1 | is.call(code[[1]])]
  )
  for (k in parts) {
    if (has_code_at(code, k)) code[[k]] <- visit(code[[k]], position_inside(code, name, k, at))
  }
  code
}

has_code_at <- function(call, k) !is_empty_argument(call, k) && is.language(call[[k]])

# Whether the code holds this jump, other than for a loop or function of its own.
leaves_by <- function(code, jump) {
  if (!is.call(code) || !jump %in% all.names(code)) return(FALSE)
  name <- called_name(code)
  is_own <- name == "function" || (jump != "return" && name %in% c("for", "while", "repeat"))
  name == jump || (!is_own && any(vapply(as.list(code), leaves_by, NA, jump)))
}

# The variable that an assignment or a `for` changes, in whole or in part, or "".
assigned_name <- function(code, operators = c("<-", "=", "<<-", "for")) {
  if (!called_name(code) %in% operators) return("")
  target <- code[[2]]
  while (is.call(target) && length(target) > 1) target <- target[[2]]
  if (is.symbol(target) || is.character(target)) as.character(target) else ""
}

assigned_in <- function(code, operators = c("<-", "=", "<<-", "for")) {
  collect <- function(code) {
    if (!is.call(code) || !any(operators %in% all.names(code))) return(NULL)
    if (called_name(code) == "function" && !"<<-" %in% operators) return(NULL)
    c(assigned_name(code, operators), unlist(lapply(as.list(code), collect)))
  }
  remembering(list(operators, code), setdiff(as.character(collect(code)), ""))
}

# The caller's variable that this call assigns to, or "". `own` are those that the body itself assigns.
written_variable <- function(code, at, env, own) {
  name <- assigned_name(code)
  if (!nzchar(name) || name %in% at$bound) return("")
  if (called_name(code) != "<<-") return(if (at$is_inner) "" else name)
  is_callers <- identical(env, globalenv()) || (at$is_inner && (name %in% own || exists(name, env, inherits = FALSE)))
  if (is_callers) name else ""
}

# For each assignment to a variable of `env`: its `variable`, its `code` and its position `at`.
find_writes <- function(body, env) {
  if ("<<-" %in% all.names(body)) writes_in(body, env) else remembering(list("writes", body), writes_in(body, env))
}

# A loop inside a loop is read again for each outer iteration, and reading takes as long as a small run.
remembering <- function(key, value) {
  if (is.null(the$readings) || utils::numhash(the$readings) > 200) the$readings <- utils::hashtab()
  if (is.null(the$readings[[key]])) the$readings[[key]] <- value
  the$readings[[key]]
}

writes_in <- function(body, env) {
  own <- assigned_in(body, c("<-", "=", "for"))
  writes <- list()
  visit <- function(code, at) {
    if (!is.call(code) || !any(c("<-", "=", "<<-", "for") %in% all.names(code))) return(code)
    visit_parts(code, at, visit)
    variable <- written_variable(code, at, env, own)
    if (nzchar(variable)) writes[[length(writes) + 1]] <<- list(variable = variable, code = code, at = at)
    code
  }
  visit(body, body_position())
  split(writes, factor(as.character(fields_of(writes, "variable")), unique(fields_of(writes, "variable"))))
}

first_writes <- function(writes) lapply(writes, function(each) each[[1]]$code)

# Takes `d$x[i, 2]$y` apart into its `variable`, its constant `fields`, its first `subscripts` with their `operator`,
# and whether it `is_deeper`. NULL if the code is no such thing. `is_frame(name)` says whether `d[i, "x"]` is `d$x[i]`.
access_of <- function(code, is_frame = function(name) FALSE) {
  if (is.symbol(code)) return(list(variable = as.character(code), fields = character(), is_deeper = FALSE))
  operator <- called_name(code)
  access <- if (operator %in% c("$", "[", "[[") && length(code) > 2) access_of(code[[2]], is_frame)
  if (is.null(access)) return(NULL)
  subscripts <- as.list(code)[-(1:2)]
  is_name <- function(k) is.character(subscripts[[k]]) && length(subscripts[[k]]) == 1
  if (!is.null(access$operator)) {
    access$is_deeper <- TRUE
  } else if (operator == "$" || (operator == "[[" && length(subscripts) == 1 && is_name(1))) {
    access$fields <- c(access$fields, as.character(subscripts[[1]]))
  } else if (length(access$fields) == 0 && length(subscripts) == 2 && is_name(2) && is_frame(access$variable)) {
    access$fields <- subscripts[[2]]
    if (!is_empty_argument(subscripts, 1)) access[c("operator", "subscripts")] <- list("[", subscripts[1])
  } else {
    subscripts$drop <- NULL
    access[c("operator", "subscripts")] <- list(operator, subscripts)
  }
  access
}

# The same for what is assigned to, which may also be some of a variable's labels, as in `names(x)[i]`.
target_access <- function(code, is_frame = function(name) FALSE) {
  labels <- if (called_name(code) %in% c("[", "[[")) code[[2]]
  if (!called_name(labels) %in% c("names", "rownames", "colnames") || !is.symbol(labels[[2]])) {
    return(access_of(code, is_frame))
  }
  replace(access_of(labels[[2]]), "is_deeper", TRUE)
}

as_target <- function(assignment) if (is.character(assignment[[2]])) as.name(assignment[[2]]) else assignment[[2]]

# The code for the variable's fields, without the subscripts.
path_of <- function(access, root = as.name(access$variable)) {
  Reduce(function(code, field) call("[[", code, field), access$fields, root)
}

# What those fields hold in this value of the variable, or an empty list if there is no such thing.
value_at_path <- function(access, value) {
  tryCatch(eval(path_of(access, quote(value))), error = function(error) list())
}

paths_overlap <- function(a, b) {
  shared <- seq_len(min(length(a$fields), length(b$fields)))
  identical(a$fields[shared], b$fields[shared])
}

# The same access with another root. Its first subscripts are put through `change(subscript, k)`, and the later ones
# through `change_deeper()`.
with_access <- function(code, root, change = function(subscript, k) subscript, change_deeper = change) {
  if (is.symbol(code)) return(root)
  change_here <- if (is.null(access_of(code[[2]])$operator)) change else change_deeper
  code[[2]] <- with_access(code[[2]], root, change, change_deeper)
  for (k in if (called_name(code) != "$") seq_along(code)[-(1:2)]) {
    if (has_code_at(code, k)) code[[k]] <- change_here(code[[k]], k - 2)
  }
  code
}

# Of `total <- total + a - b`, it is `0L + a - b`; and otherwise NULL.
addend_of <- function(target, value) {
  if (identical(value, target)) return(0L)
  name <- called_name(value)
  for (k in if (name %in% c("+", "(")) seq_along(value)[-1] else if (name == "-" && length(value) == 3) 2) {
    addend <- addend_of(target, value[[k]])
    if (!is.null(addend)) return(`[[<-`(value, k, addend))
  }
}

# Functions that take the value so far, and an iteration's part.
folding_functions <- c(
  "c", "append", "rbind", "cbind", "bind_rows", "bind_cols", "rbind.data.frame", "rbind.fill", "max", "min"
)

# What a write does: "set" the whole variable, "store" in a part of it, "add" to it or a part, or "fold" it with more.
kind_of_write <- function(write) {
  code <- write$code
  if (called_name(code) == "for") return("set")
  target <- as_target(code)
  if (is.null(target_access(target))) return("set")
  is_apart <- function(part) !write$variable %in% all.vars(part)
  addend <- addend_of(target, code[[3]])
  is_repeatable <- calls_only(target, plain_functions)
  if (!is.null(addend) && is_apart(addend) && is_repeatable) return("add")
  if (called_name(code[[3]]) %in% folding_functions && is_repeatable) {
    parts <- as.list(code[[3]])[-1]
    is_target <- vapply(parts, identical, NA, target)
    if (sum(is_target) == 1 && all(vapply(parts[!is_target], is_apart, NA))) return("fold")
  }
  if (is.symbol(target)) "set" else "store"
}

arithmetic_functions <- c("+", "-", "*", "/", "^", "(", "%%", "%/%")
shape_functions <- c(
  "length", "nrow", "ncol", "NROW", "NCOL", "dim", "seq_along", "names", "colnames", "rownames", "dimnames"
)
# These neither draw nor take long, so R may evaluate them at another time than the loop would.
plain_functions <- c(
  arithmetic_functions, shape_functions, ":", "c", "seq", "seq_len", "[", "[[", "$", "min", "max", "floor", "ceiling",
  "round", "sqrt", "exp", "log", "abs", "as.integer", "as.numeric", "as.character", "paste", "paste0", "which", "match",
  "rev", "unique", "sort", "levels", "==", "!=", "<", ">", "<=", ">=", "!", "&", "|"
)

calls_only <- function(code, functions) {
  if (!is.call(code)) return(TRUE)
  is_listed <- is.symbol(code[[1]]) && called_name(code) %in% functions
  is_listed && all(vapply(as.list(code)[-1], calls_only, NA, functions))
}

statements_of <- function(body) if (called_name(body) == "{") as.list(body)[-1] else list(body)

block_of <- function(...) as.call(c(quote(`{`), unlist(list(...), use.names = FALSE)))
