# From a formula and its data to a design matrix. R works out the terms before the run, in R/host-models.R.

# `weights`, `subset` and `offset` are quoted. `na_action` is a list of that argument, if it was given.
.model <- function(formula, data, weights, subset, offset, na_action) {
  if (is.array(data)) stop("'data' must be a data.frame, not a matrix or an array")
  among <- function(quoted) if (is.list(quoted)) quoted[[1L]] else if (!is.null(quoted)) .among(data, quoted)
  weights <- among(weights)
  subset <- among(subset)
  offset <- among(offset)
  policy <- .na_policy(na_action, data)
  .for_each_case(formula, function(formula) {
    plan <- .in_r("plan_model", formula, names(data), .otherwise = "a formula must be known, or be one of a few")
    if (!plan$has_response) .refuse("the formula needs a response")
    variables <- .model_variables(data, plan$variables)
    n <- NROW(variables[[1L]])
    labels <- .model_rows(data, variables[[1L]], n)
    columns <- c(variables, list(`(weights)` = weights, `(offset)` = offset))
    .check_heights(columns, n)
    columns <- c(columns, list(`(rows)` = seq_len(n)))
    if (!is.null(subset)) columns <- lapply(columns, .at_rows, seq_len(n)[subset])
    is_complete <- Reduce(`&`, lapply(columns, .is_complete))
    padding <- if (policy == "na.exclude") {
      setNames(.pick(is_complete, cumsum(is_complete), NA_integer_), .take(labels, columns$`(rows)`))
    }
    if (!.assumed(all(is_complete), everywhere = TRUE)) {
      if (policy == "na.pass") .refuse("missing values cannot be passed to a fit")
      if (policy == "na.fail" && !all(is_complete)) stop("missing values in object")
      columns <- lapply(columns, .at_rows, which(is_complete))
    }
    variables <- lapply(columns[seq_along(variables)], .without_unused_levels)
    rows <- columns$`(rows)`
    c(.design(plan, variables, length(rows)), list(
      response = variables[[1L]], weights = columns$`(weights)`, rows = .take(labels, rows), plan = plan,
      offset = .total_offset(plan, variables, columns$`(offset)`), has_offset_argument = !is.null(offset),
      examples = lapply(variables, function(x) if (is.factor(x)) x[0L] else NCOL(x)), padding = padding
    ))
  })
}

.na_policy <- function(given, data) {
  unknown <- "`na.action` must be na.omit, na.exclude, na.fail or na.pass, in the call and as an option"
  policy <- .known(.in_r("na_policy", given, .other_attributes(data)[["na.action"]], .otherwise = unknown))
  if (policy == "") .refuse(unknown) else policy
}

# A fit's values for its rows, with NA for those that na.exclude() left out.
.padded <- function(object, values) {
  if (.representation(object) != "record") {
    if (inherits(object$na.action, "exclude")) .refuse("take a fit's residuals and fitted values before the call")
    return(values)
  }
  padding <- .parts(object)$.model$padding
  if (is.null(padding)) values else setNames(.bare(values)[.bare(padding)], names(padding))
}

.model_variables <- function(data, formulas) {
  setNames(.unroll(length(formulas), function(k) {
    x <- .contents_of_object(.among(data, formulas[[k]]))
    if (is.list(x)) stop("invalid type (list) for variable '", names(formulas)[[k]], "'")
    if (is.null(x)) stop("invalid type (NULL) for variable '", names(formulas)[[k]], "'")
    if (.known(is.character(x), "the type of a model's variable")) factor(x) else x
  }), names(formulas))
}

.model_rows <- function(data, response, n) {
  .on_demand(n, {
    own <- if (is.matrix(response)) rownames(response) else names(response)
    if (is.data.frame(data) && nrow(data) == n) rownames(data) else if (is.null(own)) .row_labels(n) else own
  })
}

.check_heights <- function(columns, n) {
  .unroll(length(columns), function(k) {
    if (!is.null(columns[[k]]) && NROW(columns[[k]]) != n) {
      stop("variable lengths differ (found for '", names(columns)[[k]], "')")
    }
  })
}

.at_rows <- function(x, rows) if (is.matrix(x)) x[rows, , drop = FALSE] else x[rows]
.is_complete <- function(x) if (is.null(x)) TRUE else .bare(if (is.matrix(x)) rowSums(is.na(x)) == 0 else !is.na(x))
.without_unused_levels <- function(x) if (is.factor(x)) droplevels(x) else x

.total_offset <- function(plan, variables, given) {
  offsets <- c(variables[plan$offsets], if (!is.null(given)) list(given))
  if (length(offsets) > 0L) Reduce(`+`, lapply(offsets, .numbers))
}

offset <- function(object) object

.design <- function(plan, variables, n) {
  is_discrete <- function(x) .known(is.factor(x) || is.logical(x), "the type of a model's variable")
  terms <- .in_r("plan_terms", plan, unlist(lapply(unname(variables), is_discrete)), .otherwise = "unknown terms")
  blocks <- .unroll(length(terms), function(k) .term(terms[[k]], variables, n))
  if (plan$has_intercept) blocks <- c(list(list(values = .recycle(1, n), names = "(Intercept)")), blocks)
  if (length(blocks) == 0L) .refuse("the model needs a term or an intercept")
  labels <- do.call(c, lapply(blocks, `[[`, "names"))
  list(x = .as_columns(do.call(c, lapply(blocks, `[[`, "values")), n, length(labels)), names = labels)
}

# The columns of a term are the products of its variables' columns, of which the first variable's change fastest.
.term <- function(term, variables, n) {
  parts <- .unroll(length(term), function(k) .coded(variables[[term[[k]]$variable]], term[[k]]$has_all_levels, n))
  if (length(term) == 1L) {
    part <- parts[[1L]]
    is_plain <- is.null(part$suffixes) && .known(part$width == 1L, "whether a model's variable is one column")
    labels <- if (is_plain) term[[1L]]$label else .prefixed(term[[1L]]$label, part$suffixes, part$width)
    return(list(values = part$values, names = labels))
  }
  product <- Reduce(function(a, b) {
    width <- a$width * b$width
    at <- .recycle(seq_len(n), n * width) + n * .recycle(seq_len(b$width) - 1L, n * width, n * a$width)
    list(values = .recycle(a$values, n * width) * .take(b$values, at), width = width)
  }, parts)
  list(values = product$values, names = .on_demand(product$width, {
    .in_r("interaction_names", term, lapply(parts, `[`, c("suffixes", "width")),
          .otherwise = "the levels in an interaction must be known before the run; give factor() its `levels`")
  }))
}

.coded <- function(x, has_all_levels, n) {
  if (is.logical(x)) x <- .factor(as.integer(x) + 1L, c("FALSE", "TRUE"))
  if (!is.factor(x)) {
    is_wide <- is.matrix(x) && .known(ncol(x) != 1L, "whether a model's variable is one column")
    return(list(values = .numbers(x), width = if (is_wide) ncol(x) else 1L, suffixes = if (is_wide) colnames(x)))
  }
  if (nlevels(x) < 2L) stop("contrasts can be applied only to factors with 2 or more levels")
  given <- .other_attributes(x)[["contrasts"]]
  unknown <- "these contrasts need levels that are known before the run"
  if (has_all_levels || (is.null(given) && .in_r("uses_treatment_contrasts", is.ordered(x), .otherwise = unknown))) {
    shown <- seq_len(nlevels(x) - !has_all_levels) + !has_all_levels
    size <- n * length(shown)
    values <- as.double(.recycle(as.integer(x), size) == .recycle(shown, size, n))
    return(list(values = values, width = length(shown), suffixes = .take(levels(x), shown)))
  }
  coding <- .in_r("contrast_matrix", levels(x), is.ordered(x), given, .otherwise = unknown)
  list(values = .numbers(coding[as.integer(x), , drop = FALSE]), width = ncol(coding), suffixes = colnames(coding))
}

# A fit's linear predictor for other data, with its design matrix. Missing values give missing predictions.
.predictor <- function(object, data) {
  model <- object$.model
  if (model$has_offset_argument) .refuse("predict() takes an offset only as a term of the formula")
  plan <- .in_r("plan_prediction", model$plan, names(data), .otherwise = "the fit's formula must be known")
  if (!plan$can_predict) .refuse("predict() cannot make poly(), scale() or a spline again for new data")
  predictors <- .model_variables(data, plan$variables)
  n <- if (length(predictors) > 0L) NROW(predictors[[1L]]) else nrow(data)
  .check_heights(predictors, n)
  variables <- c(list(0), .unroll(length(predictors), function(k) {
    .like_example(predictors[[k]], model$examples[[k + 1L]], names(predictors)[[k]])
  }))
  x <- .design(model$plan, variables, n)$x
  if (ncol(x) != length(object$coefficients)) stop("non-conformable arguments")
  if (object$rank < ncol(x)) warning("prediction from a rank-deficient fit may be misleading")
  offset <- .total_offset(model$plan, variables, NULL)
  values <- .combination(x, .or_zero(.bare(object$coefficients)))
  setNames(if (is.null(offset)) values else values + offset, .model_rows(data, NULL, n))
}

.like_example <- function(x, example, label) {
  if (is.factor(x) != is.factor(example) || (!is.factor(x) && NCOL(x) != example)) {
    stop("variable '", label, "' was fitted with another type")
  }
  if (!is.factor(x)) return(x)
  codes <- match(x, levels(example))
  if (any(is.na(codes) & !is.na(x))) stop("factor ", label, " has new levels")
  .with_codes(example, codes)
}
