# The design matrix of a model's variables, as in chapter 2 of Chambers and Hastie (1992), Statistical Models in S.

model.matrix <- function(object, ...) .refuse("model.matrix() takes a formula or a fit")
model.matrix.lm <- function(object) .labelled_design(object$.model, names(object$residuals), names(object$coefficients))

model.matrix.formula <- function(object, data = NULL, contrasts.arg = NULL, xlev = NULL) {
  if (!is.null(.other_attributes(data)[["terms"]])) data <- .as_evaluated(data)
  .model_frame(object, data, list(), NULL, NULL, passes_missing = TRUE, function(frame) {
    variables <- frame$variables
    .unroll(length(xlev), function(k) {
      name <- .known(names(xlev)[[k]], "the names of `xlev`")
      if (!is.null(variables[[name]])) {
        x <- variables[[name]]
        variables[[name]] <<- .like_example(x, .factor(integer(), xlev[[k]], is.ordered(x)), name)
      }
    })
    design <- .design(frame$plan, .with_contrasts(variables, contrasts.arg), length(frame$kept))
    .labelled_design(design, frame$rows, design$names)
  })
}

.labelled_design <- function(design, rows, columns) {
  .omits(c("assign", "contrasts"))
  .with_axes(design$x, dim(design$x), list(rows, columns))
}

.with_contrasts <- function(variables, contrasts) {
  .unroll(length(contrasts), function(k) {
    name <- .known(names(contrasts)[[k]], "the names of `contrasts`")
    if (!is.factor(variables[[name]])) .refuse("`contrasts` must name factors of the model")
    variables[[name]] <<- .with_part(variables[[name]], "contrasts", contrasts[[k]])
  })
  variables
}

`contrasts<-` <- function(x, how.many = NULL, value) {
  if (is.logical(x)) x <- .as_two_levels(x)
  if (!is.factor(x)) stop("contrasts apply only to factors")
  if (nlevels(x) < 2L) stop("contrasts can be applied only to factors with 2 or more levels")
  .with_part(x, "contrasts", if (is.character(value) || is.null(value)) value else
    .in_r("assigned_contrasts", levels(x), how.many, value, .otherwise = "the levels and contrasts must be known"))
}

.as_two_levels <- function(x) .factor(as.integer(x) + 1L, c("FALSE", "TRUE"))

.design <- function(plan, variables, n) {
  is_discrete <- function(x) .known(is.factor(x) || is.logical(x), "the type of a model's variable")
  terms <- .in_r("plan_terms", plan, unlist(lapply(unname(variables), is_discrete)), .otherwise = "unknown terms")
  blocks <- .unroll(length(terms), function(k) .term(terms[[k]], variables, n))
  blocks <- .unroll(length(blocks), function(k) c(blocks[[k]], list(assign = .recycle(k, length(blocks[[k]]$names)))))
  if (plan$has_intercept) blocks <- c(list(list(values = .recycle(1, n), names = "(Intercept)", assign = 0L)), blocks)
  if (length(blocks) == 0L) .refuse("the model needs a term or an intercept")
  joined <- function(part) do.call(c, lapply(blocks, `[[`, part))
  list(x = .as_columns(joined("values"), n, length(joined("names"))), names = joined("names"),
       assign = joined("assign"))
}

# The columns of a term are the products of its variables' columns, of which the first variable's change fastest.
.term <- function(term, variables, n) {
  parts <- .unroll(length(term), function(k) .coded(variables[[term[[k]]$variable]], term[[k]]$has_all_levels, n))
  if (length(term) == 1L) return(list(values = parts[[1L]]$values, names = .column_names(term[[1L]], parts[[1L]])))
  product <- Reduce(function(a, b) {
    width <- a$width * b$width
    at <- .recycle(seq_len(n), n * width) + n * .recycle(seq_len(b$width) - 1L, n * width, n * a$width)
    list(values = .recycle(a$values, n * width) * .take(b$values, at), width = width)
  }, parts)
  list(values = product$values, names = .on_demand(product$width, {
    known <- .in_r_if_known("interaction_names", term, lapply(parts, `[`, c("suffixes", "width")))
    if (!is.null(known)) known else
      Reduce(.crossed_labels, .unroll(length(term), function(k) .column_names(term[[k]], parts[[k]])))
  }))
}

.column_names <- function(variable, part) {
  .recycle(if (part$is_plain) variable$label else .prefixed(variable$label, part$suffixes, part$width), part$width)
}

.crossed_labels <- function(a, b, sep = ":") {
  paste(.recycle(a, length(a) * length(b)), .recycle(b, length(a) * length(b), length(a)), sep = sep)
}

.coded <- function(x, has_all_levels, n) {
  if (is.logical(x)) x <- .as_two_levels(x)
  if (!is.factor(x)) {
    width <- if (.likely(!is.matrix(x))) 1L else NCOL(x)
    return(list(values = .numbers(x), width = width, suffixes = if (width != 1L) colnames(x), is_plain = width == 1L))
  }
  if (nlevels(x) < 2L) stop("contrasts can be applied only to factors with 2 or more levels")
  given <- .other_attributes(x)[["contrasts"]]
  kind <- .known(.in_r("kind_of_contrasts", is.ordered(x), given, .otherwise = "`contrasts` must be known"))
  if (has_all_levels || kind == "contr.treatment") {
    shown <- seq_len(nlevels(x) - !has_all_levels) + !has_all_levels
    size <- n * length(shown)
    values <- as.double(.recycle(as.integer(x), size) == .recycle(shown, size, n))
    return(list(values = values, width = length(shown), suffixes = .take(levels(x), shown), is_plain = FALSE))
  }
  coding <- .in_r_if_known("contrast_matrix", levels(x), is.ordered(x), given)
  if (is.null(coding)) coding <- .standard_contrasts(kind, nlevels(x))
  values <- .numbers(coding[as.integer(x), , drop = FALSE])
  list(values = values, width = ncol(coding), suffixes = colnames(coding), is_plain = FALSE)
}

# For a factor whose levels only the device knows.
.standard_contrasts <- function(kind, count) {
  level <- .recycle(seq_len(count), count * (count - 1L))
  column <- .recycle(seq_len(count - 1L), count * (count - 1L), count)
  cells <- switch(kind,
    contr.sum = (level == column) - (level == count),
    contr.helmert = column * (level == column + 1L) - (level <= column),
    contr.poly = .bare(.polynomials(seq_len(count), .recurrence(as.double(seq_len(count)), count - 1L))),
    .refuse("these contrasts need levels that are known before the run")
  )
  if (!.likely(count <= 20L || kind != "contr.poly")) .refuse("an ordered factor of over 20 levels needs them known")
  suffixes <- .on_demand(count - 1L, {
    if (kind == "contr.poly") .take(.in_r("polynomial_suffixes"), seq_len(count - 1L)) else .row_labels(count - 1L)
  })
  .with_axes(as.double(cells), c(count, count - 1L), list(NULL, suffixes))
}
