# What each variable that a loop assigns to is to it. Its *role* is one of these:
#
#   temporary  Each iteration has its own, and must set it before reading it.
#   counter    Each iteration adds the same number once, so its value is known beforehand.
#   scratch    Each iteration has a copy, and fills the same parts of it before reading them. The run checks that.
#   output     Iterations store in it, add to it or append to it. They return the operands, and R does that afterwards.
#
# An iteration may read the shape of an output, the fields that none writes, and its own *slice*: the part at a *key*,
# which is a subscript that differs for every iteration. Any other read is a dependence, which the compiler finds.

# Functions and formulas that were made before the loop, but name its variables, become part of its body.
with_helpers <- function(statements, indices, env) {
  helpers <- list()
  for (round in seq_len(50)) {
    body <- as.call(c(quote(`{`), unname(helpers), statements))
    writes <- find_writes(body, env)
    varying <- c(indices, names(writes))
    found <- helpers_naming(varying, setdiff(all.names(body, unique = TRUE), varying), env)
    if (length(found) == 0) break
    helpers <- c(found, helpers)
  }
  list(body = body, writes = writes[setdiff(names(writes), names(helpers))], helpers = names(helpers))
}

helpers_naming <- function(varying, names, env) {
  found <- list()
  seen <- character()
  while (length(names <- setdiff(names, c(seen, varying, "", "..."))) > 0) {
    name <- names[1]
    seen <- c(seen, name)
    value <- if (exists(name, env, inherits = FALSE)) peek_at(name, env)$value
    is_formula <- identical(class(value), "formula")
    if (!(is_formula || typeof(value) == "closure") || !identical(environment(value), env)) next
    code <- if (is_formula) as.call(as.list(value)) else call("function", formals(value), body(value))
    free <- if (is_formula) all.names(code) else setdiff(
      c(all.names(body(value)), unlist(lapply(formals(value), all.names))),
      c(names(formals(value)), assigned_in(body(value), c("<-", "=", "for")))
    )
    if (any(c(varying, "<<-") %in% free)) found[[name]] <- call("<-", as.name(name), code)
    names <- c(names, free)
  }
  found
}

# For each variable, a list of its `role`, its `writes` with their `kind` and `access`, and what the role needs.
roles_in <- function(body, writes, indices, env) {
  inner_indices <- names(Filter(function(each) all(vapply(each, function(write) called_name(write$code) == "for", NA)), writes))
  varying <- c(names(indices), names(writes))
  fixed_indices <- indices[setdiff(names(indices), names(writes))]
  Map(names(writes), writes, f = function(name, each) {
    kinds <- vapply(each, kind_of_write, "")
    if (name %in% names(indices) || "set" %in% kinds) return(list(role = "temporary", writes = each))
    before <- get0(name, env)
    is_frame <- function(variable) variable == name && is.data.frame(before)
    each <- Map(function(write, kind) c(write, list(kind = kind, access = access_of(as_target(write$code), is_frame))), each, kinds)
    reads <- reads_of(name, body, is_frame)
    variable <- list(role = "output", writes = each, before = before, is_frame = is_frame, reads = reads)
    step <- counter_step(each, before, body)
    if (!is.null(step) && length(reads) > 0) return(c(replace(variable, "role", "counter"), list(step = step)))
    if (is_scratch(variable, reads, setdiff(varying, inner_indices))) return(replace(variable, "role", "scratch"))
    needs_slice <- any(vapply(reads, function(read) !is.null(read$operator), NA)) || any(vapply(each, function(write) write$at$repeats, NA))
    c(variable, list(key = if (needs_slice || length(each) > 1) key_of(variable, fixed_indices, varying, env), needs_slice = needs_slice))
  })
}

as_target <- function(assignment) if (is.character(assignment[[2]])) as.name(assignment[[2]]) else assignment[[2]]

# The accesses by which the body reads a variable, apart from printing it, asking its shape, and adding or appending.
reads_of <- function(name, body, is_frame) {
  reads <- list()
  visit <- function(code, at) {
    called <- called_name(code)
    if (!name %in% all.vars(code) || name %in% at$bound || called %in% printing_functions) return(code)
    if (called %in% shape_functions && length(code) == 2 && is_path(access_of(code[[2]]), name)) return(code)
    if (assigned_name(code, c("<-", "=", "<<-")) == name) {
      if (kind_of_write(list(variable = name, code = code)) == "store") visit(code[[3]], at)
      return(code)
    }
    access <- access_of(code, is_frame)
    if (!identical(access$variable, name)) return(if (is.call(code)) visit_parts(code, at, visit) else code)
    reads[[length(reads) + 1]] <<- c(access, list(code = code))
    code
  }
  visit(body, body_position())
  reads
}

is_path <- function(access, name) identical(access$variable, name) && is.null(access$operator)

is_written <- function(variable, access) any(vapply(variable$writes, function(write) paths_overlap(write$access, access), NA))

counter_step <- function(writes, before, body) {
  write <- writes[[1]]
  if (length(writes) > 1 || write$kind != "add" || !is.symbol(as_target(write$code)) || !write$at$is_certain) return(NULL)
  addend <- addend_of(as_target(write$code), write$code[[3]])
  if (length(all.vars(addend)) > 0 || !calls_only(addend, arithmetic_functions)) return(NULL)
  step <- eval(addend, baseenv())
  is_whole <- function(x) is.numeric(x) && length(x) == 1 && is.null(attributes(x)) && isTRUE(x == trunc(x) && abs(x) < 2^20)
  if (is_whole(step) && is_whole(before)) step
}

is_scratch <- function(variable, reads, varying) {
  is_fillable <- function(write) {
    access <- write$access
    before <- tryCatch(eval(path_of(access, quote(x)), list(x = variable$before)), error = function(error) list())
    is_plain <- is.null(access$operator) || (is.null(before) || is.vector(before) || is.matrix(before) || is.factor(before))
    !access$is_deeper && is_plain && !write$at$is_masked && !any(all.vars(as.call(c(quote(c), access$subscripts))) %in% varying) &&
      all(vapply(access$subscripts, calls_only, NA, plain_functions))
  }
  paths <- unique(lapply(variable$writes, function(write) write$access$fields))
  "store" %in% fields_of(variable$writes, "kind") && any(vapply(reads, is_written, NA, variable = variable)) &&
    all(vapply(variable$writes, is_fillable, NA)) && length(unique(lengths(paths))) == 1
}

# The value of a subscript for every iteration, if it is arithmetic on their indices and on single numbers.
subscript_for_all <- function(code, indices, varying, env) {
  names <- all.vars(code)
  others <- setdiff(names, names(indices))
  if (length(others) == length(names) || any(others %in% varying) || !calls_only(code, arithmetic_functions)) return(NULL)
  is_single <- function(name) is.numeric(value <- get0(name, env)) && length(value) == 1 && is.null(attributes(value))
  used <- indices[intersect(names, names(indices))]
  if (is.symbol(code)) return(if (is.atomic(used[[1]])) used[[1]])
  if (all(vapply(others, is_single, NA)) && all(vapply(used, is.numeric, NA))) eval(code, used, env)
}

is_position <- function(x) (is.character(x) && !anyNA(x) && all(nzchar(x))) || (is.numeric(x) && !anyNA(x) && min(x) >= 1 && max(x) < 2^31)

# The `subscripts` that give every iteration a part of the variable to itself, by their `positions`; or NULL. The key of a
# data frame is its row.
key_of <- function(variable, indices, varying, env) {
  first <- variable$writes[[1]]$access
  if (is.null(first$operator)) return(NULL)
  places <- if (is.data.frame(variable$before)) 1 else seq_along(first$subscripts)
  values <- lapply(places, function(k) if (!is_empty_argument(first$subscripts, k)) subscript_for_all(first$subscripts[[k]], indices, varying, env))
  positions <- which(lengths(values) > 0)
  values <- values[positions]
  if (length(values) == 0 || !all(vapply(values, is_position, NA))) return(NULL)
  is_ascending <- length(values) == 1 && is.integer(values[[1]]) && !is.unsorted(values[[1]], strictly = TRUE)
  if (!is_ascending) {
    codes <- lapply(values, function(x) match(x <- if (is.numeric(x)) trunc(x) else x, x))
    if (anyDuplicated(Reduce(function(a, b) match(x <- a + length(a) * (b - 1), x), codes))) return(NULL)
  }
  key <- list(positions = positions, subscripts = first$subscripts[positions], access = first)
  if (all(vapply(variable$writes, function(write) has_key(write$access, key, variable), NA))) key
}

has_key <- function(access, key, variable) {
  is_alike <- if (is.data.frame(variable$before)) {
    length(access$fields) + length(access$subscripts) == 2 && length(access$fields) < 2
  } else {
    identical(access$fields, key$access$fields) && length(access$subscripts) == length(key$access$subscripts)
  }
  !is.null(key) && is_alike && identical(unname(access$subscripts[key$positions]), unname(key$subscripts))
}
