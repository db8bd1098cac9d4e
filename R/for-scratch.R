# Checks while the loop runs that no iteration reads a part of a scratch variable that an earlier one wrote. This is the
# privatisation test of Rauchwerger and Padua (1995). Each written field has a *shadow*, with a mark for each cell: 1 if
# the iteration wrote it first, and 2 if it read it first. A cell that is written after that is a conflict. So is a
# *footprint*, the set of written cells, that is not the same in every iteration.

prepare_scratch <- function(loop, name, variable) {
  loop$prologue <- c(loop$prologue, call("<-", as.name(name), variable$copy))
  variable$conflict <- new_variable(loop, "conflict", FALSE)
  accesses <- fields_of(variable$writes, "access")
  variable$shadows <- lapply(accesses[!duplicated(fields_of(accesses, "fields"))], function(access) {
    before <- eval(path_of(access, variable$copy), loop$scope)
    blank <- structure(integer(length(before)), names = names(before), dim = dim(before), dimnames = dimnames(before))
    # The least length that it was seen to have tells if it grew afterwards.
    list(access = access, marks = new_variable(loop, "marks", add_constant(loop, blank, "blank")),
         seen = new_variable(loop, "seen", .Machine$integer.max))
  })
  variable
}

shadows_under <- function(variable, access) {
  Filter(function(shadow) paths_overlap(shadow$access, access), variable$shadows)
}

cells_of <- function(shadow, access) as.call(c(quote(`[`), shadow$marks, access$subscripts))

read_scratch <- function(loop, code, access, variable, asks_shape, at) {
  shadows <- shadows_under(variable, access)
  if (called_name(code) %in% c("nrow", "NROW") && is.data.frame(variable$before)) shadows <- NULL
  is_exact <- length(shadows) == 1 && identical(shadows[[1]]$access$fields, access$fields) &&
    !is.null(access$operator) && !at$is_masked && all(vapply(access$subscripts, calls_only, NA, plain_functions))
  inner <- function(subscript, k) rewrite_code(loop, subscript, operand_position(at))
  if (!asks_shape) code <- with_access(code, as.name(access$variable), inner)
  if (is_exact) {
    cells <- cells_of(shadows[[1]], access)
    return(block_of(set_at(at, cells, bquote(2L - (.(cells) %in% 1L))), code))
  }
  # Marks for all of it go before the statement, which keeps the code that data.frame() and formulas take names from.
  at$is_inner <- at$is_inner_statement
  for (shadow in shadows) {
    loop$marks <- c(
      loop$marks, set_at(at, shadow$seen, bquote(base::min(.(shadow$seen), base::length(.(shadow$marks))))),
      if (!asks_shape) set_at(at, bquote(.(shadow$marks)[]), bquote(2L - (.(shadow$marks) %in% 1L)))
    )
  }
  code
}

write_scratch <- function(loop, code, variable, at) {
  access <- access_of(as_target(code), variable$is_frame)
  shadow <- shadows_under(variable, access)[[1]]
  code[3] <- list(rewrite_code(loop, code[[3]], operand_position(at)))
  is_whole <- is.null(access$operator)
  cells <- if (is_whole) shadow$marks else cells_of(shadow, access)
  marks <- if (is_whole) bquote(base::rep_len(1L, base::length(.(path_of(access))))) else 1L
  value <- new_variable(loop, "v")
  block_of(
    if (at$is_used) call("<-", value, code) else code,
    set_at(at, variable$conflict, bquote(.(variable$conflict) || base::any(.(cells) %in% 2L))),
    set_at(at, cells, marks), if (at$is_used) value
  )
}

# Each footprint is a result: whether there was a conflict, and then where the runs of written cells start and end.
finish_scratch <- function(loop, name, variable) {
  lapply(variable$shadows, function(shadow) {
    footprint <- add_result(loop, "footprint")
    loop$footprints[[as.character(footprint)]] <- name
    bquote(.(footprint) <- base::c(
      .(variable$conflict) || .(shadow$seen) < base::length(.(shadow$marks)),
      base::which(base::c(.(shadow$marks) %in% 1L, FALSE) != base::c(FALSE, .(shadow$marks) %in% 1L))
    ))
  })
}

has_no_conflict <- function(footprints) {
  if (is.null(footprints$side_by_side)) {
    distinct <- unique(Filter(Negate(anyNA), footprints$listed))
    return(length(distinct) == 0 || (length(distinct) == 1 && distinct[[1]][1] == 0))
  }
  columns <- rbind(footprints$side_by_side)
  columns <- columns[, !is.na(columns[1, ]), drop = FALSE]
  all(columns[1, ] == 0) && all(columns == columns[, 1])
}
