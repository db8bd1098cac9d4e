# What each variable that a loop assigns to is to it. Its *role* is one of these:
#
#   temporary  Each iteration has its own, and must set it before reading it.
#   counter    Each iteration adds the same number once, so its value is known beforehand.
#   scratch    Each iteration has a copy, and fills the same parts of it before reading them. The run checks that.
#   output     Iterations store in it, add to it or append to it. They return the operands, and R does that afterwards.
#
# An iteration may read the shape of an output, the fields that none writes, and its own *slice*: the part at a *key*,
# which is a subscript that differs for every iteration. It may also read back what it has just stored. Any other read
# is a dependence, which the compiler finds.

# Functions and formulas that were made before the loop, but name its variables, become part of its body.
with_helpers <- function(statements, indices, env) {
  helpers <- list()
  repeat {
    body <- block_of(helpers, statements)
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
  seen <- "..."
  names <- in_frame(names, env)
  while (length(names <- setdiff(names, c(seen, varying))) > 0) {
    name <- names[1]
    seen <- c(seen, name)
    value <- peek_at(name, env)$value
    is_formula <- identical(class(value), "formula")
    if (!(is_formula || typeof(value) == "closure") || !identical(environment(value), env)) next
    code <- if (is_formula) as.call(as.list(value)) else call("function", formals(value), body(value))
    free <- if (is_formula) all.names(code) else setdiff(
      c(all.names(body(value)), unlist(lapply(formals(value), all.names))),
      c(names(formals(value)), assigned_in(body(value), c("<-", "=", "for")))
    )
    if (any(c(varying, "<<-") %in% free)) found[[name]] <- call("<-", as.name(name), code)
    names <- c(names, in_frame(free, env))
  }
  found
}

in_frame <- function(names, env) names[names %in% names(env)]

# For each variable, a list of its `role`, its `writes` with their `kind` and `access`, and what the role needs.
roles_in <- function(body, writes, indices, env) {
  is_index <- vapply(writes, function(each) all(vapply(fields_of(each, "code"), called_name, "") == "for"), NA)
  varying <- c(names(indices), names(writes))
  fixed_indices <- indices[setdiff(names(indices), names(writes))]
  Map(names(writes), writes, f = function(name, each) {
    kinds <- remembering(list("kinds", each), vapply(each, kind_of_write, ""))
    if (name %in% names(indices) || "set" %in% kinds) return(list(role = "temporary", writes = each))
    before <- get0(name, env)
    is_frame <- function(variable) variable == name && is.data.frame(before)
    each <- Map(each, kinds, f = function(write, kind) {
      c(write, list(kind = kind, access = target_access(as_target(write$code), is_frame)))
    })
    reads <- remembering(list("reads", name, body, is.data.frame(before)), reads_of(name, body, is_frame))
    variable <- list(role = "output", writes = each, before = before, is_frame = is_frame, reads = reads)
    step <- if (length(reads) > 0) counter_step(each, before)
    if (!is.null(step)) return(c(replace(variable, "role", "counter"), list(step = step)))
    if (is_scratch(variable, setdiff(varying, names(writes)[is_index]))) return(replace(variable, "role", "scratch"))

    variable$needs_slice <- any(lengths(fields_of(reads, "operator")) > 0) || (is_repeated(each) && !is.list(before))
    if (variable$needs_slice || length(each) > 1) variable$key <- key_of(variable, fixed_indices, varying, env)
    if (variable$needs_slice && is.null(variable$key)) variable$key <- forwarding_key(variable, body)
    variable
  })
}

is_repeated <- function(writes) any(vapply(writes, function(write) write$at$repeats, NA))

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
    reads[[length(reads) + 1]] <<- c(access, list(code = code, is_inner = at$is_inner))
    code
  }
  visit(body, body_position())
  reads
}

is_path <- function(access, name) identical(access$variable, name) && is.null(access$operator)

is_written <- function(variable, access) {
  any(vapply(variable$writes, function(write) paths_overlap(write$access, access), NA))
}

counter_step <- function(writes, before) {
  write <- writes[[1]]
  target <- as_target(write$code)
  if (length(writes) > 1 || write$kind != "add" || !is.symbol(target) || !write$at$is_certain) return(NULL)
  addend <- addend_of(target, write$code[[3]])
  if (length(all.vars(addend)) > 0 || !calls_only(addend, arithmetic_functions)) return(NULL)
  step <- eval(addend, baseenv())
  is_whole <- function(x) is_single_number(x) && isTRUE(x == trunc(x) && abs(x) < 2^20)
  if (is_whole(step) && is_whole(before)) step
}

is_single_number <- function(x) is.numeric(x) && length(x) == 1 && is.null(attributes(x))

is_scratch <- function(variable, varying) {
  is_fillable <- function(write) {
    access <- write$access
    before <- value_at_path(access, variable$before)
    is_plain <- is.null(access$operator) || is.null(before) || is.vector(before) || is.matrix(before) ||
      is.factor(before)
    subscripts <- as.call(c(quote(c), access$subscripts))
    is_plain && !access$is_deeper && !write$at$is_masked && !any(all.vars(subscripts) %in% varying) &&
      calls_only(subscripts, plain_functions)
  }
  depths <- unique(lapply(variable$writes, function(write) length(write$access$fields)))
  any(vapply(variable$reads, is_written, NA, variable = variable)) && "store" %in% fields_of(variable$writes, "kind") &&
    length(depths) == 1 && all(vapply(variable$writes, is_fillable, NA))
}

# The value of a subscript for every iteration, if it is arithmetic on their indices and on single numbers.
subscript_for_all <- function(code, indices, varying, env) {
  names <- all.vars(code)
  others <- setdiff(names, names(indices))
  if (length(others) == length(names) || any(others %in% varying)) return(NULL)
  if (!calls_only(code, arithmetic_functions)) return(NULL)
  is_single <- function(name) is_single_number(get0(name, env))
  used <- indices[intersect(names, names(indices))]
  if (is.symbol(code)) return(if (is.atomic(used[[1]])) used[[1]])
  if (all(vapply(others, is_single, NA)) && all(vapply(used, is.numeric, NA))) eval(code, used, env)
}

is_position <- function(x) {
  if (is.character(x)) return(!anyNA(x) && all(nzchar(x)))
  if (!is.numeric(x) || length(x) == 0 || anyNA(x)) return(FALSE)
  # R knows without a look that a sequence is sorted.
  ends <- if (is.unsorted(x)) range(x) else x[c(1, length(x))]
  ends[1] >= 1 && ends[2] < 2^31
}

# The `subscripts` that give every iteration a part of the variable to itself, by their `positions`; or NULL. The key of
# a data frame is its row.
key_of <- function(variable, indices, varying, env) {
  first <- variable$writes[[1]]$access
  if (is.null(first$operator)) return(NULL)
  places <- if (is.data.frame(variable$before)) 1 else seq_along(first$subscripts)
  values <- lapply(places, function(k) {
    if (has_code_at(first$subscripts, k)) subscript_for_all(first$subscripts[[k]], indices, varying, env)
  })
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

# The key of a variable that the body reads only where its one store has just been, as in `fitted[folds == k]`. It has
# no positions, so the slice is a whole copy.
forwarding_key <- function(variable, body) {
  store <- variable$writes[[1]]
  flatten <- function(code) if (called_name(code) == "{") unlist(lapply(statements_of(code), flatten)) else list(code)
  statements <- flatten(body)
  k <- Position(function(code) identical(code, store$code), statements)
  subscripts <- as.call(c(quote(c), store$access$subscripts))
  if (length(variable$writes) > 1 || store$kind != "store" || is.na(k) || !calls_only(subscripts, plain_functions)) {
    return(NULL)
  }
  name <- store$access$variable
  reads <- Filter(function(read) is_written(variable, read), variable$reads)
  place <- function(access) access[c("fields", "operator", "subscripts")]
  earlier <- reads_of(name, block_of(statements[seq_len(k)]), variable$is_frame)
  # A function made earlier may assign later, and one made later may bind the same names.
  later <- block_of(statements[-seq_len(k - 1)], Filter(function(code) "<<-" %in% all.names(code), statements))
  is_same <- !store$access$is_deeper && !any(all.vars(subscripts) %in% assigned_in(later)) &&
    all(vapply(reads, function(read) identical(place(read), place(store$access)) && !read$is_inner, NA))
  if (is_same && !any(vapply(earlier, is_written, NA, variable = variable))) {
    list(positions = integer(), subscripts = list(), access = store$access)
  }
}

has_key <- function(access, key, variable) {
  is_alike <- if (is.data.frame(variable$before)) {
    length(access$fields) + length(access$subscripts) == 2 && length(access$fields) < 2
  } else {
    identical(access$fields, key$access$fields) && length(access$subscripts) == length(key$access$subscripts)
  }
  !is.null(key) && is_alike && identical(unname(access$subscripts[key$positions]), unname(key$subscripts))
}
