# Loops that hold only another loop make a grid, whose cells can be the elements. Between the loops may be printing, and
# plain assignments, which each cell repeats. A *nest* is such a grid down to some `depth`. It has the `count` of its
# cells, the `indices` with a value for each, the `setup` from between the loops, and the `body` of a cell.

# The deepest comes first. `changed` are the variables that the loop assigns to.
nests_of <- function(loop, env, changed) {
  indices <- stats::setNames(list(items_of(eval(loop[[3]], env))), as.character(loop[[2]]))
  nests <- list(list(indices = indices, count = length(indices[[1]]), setup = list(), body = loop[[4]], depth = 1))
  while (nests[[1]]$count > 0 && !is.null(deeper <- with_inner_loop(nests[[1]], env, changed))) {
    nests <- c(list(deeper), nests)
  }
  nests
}

items_of <- function(sequence) {
  if (is.factor(sequence)) return(as.character(sequence))
  if (is.list(sequence)) unname(c(unclass(sequence))) else as.vector(unclass(sequence))
}

is_printing <- function(code) calls_only(code, c(printing_functions, plain_functions, "if", "{", "sprintf"))

# Whether it is one of these operators, and gives a variable a value from `plain_functions`.
binds_plainly <- function(code, operators) {
  called_name(code) %in% operators && is.symbol(code[[2]]) && calls_only(code[[3]], plain_functions)
}

# The nest that is one loop deeper, or NULL.
with_inner_loop <- function(nest, env, changed) {
  statements <- statements_of(nest$body)
  is_loop <- vapply(statements, binds_plainly, NA, "for")
  if (sum(is_loop) != 1) return(NULL)
  is_setup <- vapply(statements, binds_plainly, NA, c("<-", "=")) & cumsum(is_loop) == 0
  if (!all(is_loop | is_setup | vapply(statements, is_printing, NA))) return(NULL)

  inner <- statements[[which(is_loop)]]
  index <- as.character(inner[[2]])
  setup <- c(nest$setup, statements[!is_loop])
  assignments <- Filter(function(code) nzchar(assigned_name(code)), setup)
  known <- names(nest$indices)
  for (code in c(assignments, inner)) {
    if (any(all.vars(code[[3]]) %in% setdiff(changed, known))) return(NULL)
    known <- c(known, assigned_name(code))
  }
  is_reassigned <- anyDuplicated(known) || any(setdiff(known, index) %in% assigned_in(inner[[4]]))
  if (is_reassigned || leaves_by(inner[[4]], "break")) return(NULL)

  sequence_at <- function(k) {
    items_of(eval(block_of(assignments, inner[[3]]), lapply(nest$indices, `[[`, k), env))
  }
  is_rectangular <- !any(all.vars(inner[[3]]) %in% known)
  sequences <- lapply(if (is_rectangular) 1 else seq_len(nest$count), sequence_at)
  sizes <- rep_len(lengths(sequences), nest$count)
  sequences <- sequences[lengths(sequences) > 0]
  if (sizes[nest$count] == 0 || length(unique(lapply(sequences, typeof))) > 1) return(NULL)
  if (sum(sizes + 0) > .Machine$integer.max) return(NULL)
  indices <- lapply(nest$indices, rep, sizes)
  indices[[index]] <- if (is_rectangular) rep(sequences[[1]], nest$count) else do.call(c, sequences)
  list(indices = indices, count = sum(sizes), setup = setup, body = inner[[4]], depth = nest$depth + 1)
}

# About how many iterations each statement of the body has, with those of the loops inside it.
inner_counts <- function(nest, env) {
  if (!"for" %in% all.names(nest$body)) return(0)
  scope <- list2env(lapply(nest$indices, `[[`, 1), parent = env)
  count_in <- function(code) {
    if (!binds_plainly(code, c("for", "<-", "="))) return(0)
    value <- tryCatch(suppressWarnings(eval(code[[3]], scope)), error = function(error) NULL)
    is_loop <- called_name(code) == "for"
    assign(as.character(code[[2]]), if (is_loop && length(value) > 0) value[[1]] else value, scope)
    if (is_loop) length(value) * max(vapply(statements_of(code[[4]]), count_in, 0), 1) else 0
  }
  lapply(nest$setup, count_in)
  vapply(statements_of(nest$body), count_in, 0)
}

with_innermost_body <- function(loop, depth, body) {
  if (depth > 1) {
    statements <- statements_of(loop[[4]])
    k <- match("for", vapply(statements, called_name, ""))
    statements[[k]] <- with_innermost_body(statements[[k]], depth - 1, body)
    body <- block_of(statements)
  }
  `[[<-`(loop, 4, body)
}
