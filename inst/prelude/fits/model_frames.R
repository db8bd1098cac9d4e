# From a formula and its data to a design matrix. R works out the terms before the run, in R/host-models.R.

# The variables of a formula, in the rows that are kept. `extras`, such as the weights, and `subset` are quoted.
# `na_action` is a list of that argument, if it was given. `finish` is called while the formula is still a single one.
.model_frame <- function(formula, data, extras, subset, na_action, finish = identity, planner = "plan_model", ...) {
  if (is.array(data)) stop("'data' must be a data.frame, not a matrix or an array")
  among <- function(quoted) if (is.list(quoted)) quoted[[1L]] else if (!is.null(quoted)) .among(data, quoted)
  extras <- lapply(extras, among)
  subset <- among(subset)
  policy <- .na_policy(na_action, data)
  .for_each_case(formula, function(formula) {
    plan <- .in_r(planner, formula, names(data), ..., .otherwise = "a formula must be known, or be one of a few")
    if (!is.null(plan$refusal)) .refuse(plan$refusal)
    given <- .map_fields(plan$variables, function(variable) .among(data, variable))
    variables <- .model_variables(given)
    n <- if (length(variables) > 0L) NROW(variables[[1L]]) else nrow(data)
    labels <- .model_rows(data, if (plan$has_response) variables[[1L]], n)
    columns <- c(variables, extras)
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
    variables <- columns[seq_along(variables)]
    finish(list(
      plan = plan, variables = variables, response = if (plan$has_response) variables[[1L]], kept = columns$`(rows)`,
      rows = .take(labels, columns$`(rows)`), weights = columns[["(weights)"]], padding = padding,
      offset = .total_offset(plan, variables, columns[["(offset)"]]),
      has_offset_argument = !is.null(extras[["(offset)"]]),
      bases = .unroll(length(given), function(k) .basis(given[[k]], plan$scaled[[k]], data)),
      censoring = if (plan$has_response && inherits(given[[1L]], "Surv")) attr(given[[1L]], "type")
    ))
  })
}

# The same with the design matrix of a fit, which has a response and no unused levels.
.model <- function(formula, data, weights, subset, offset, na_action, contrasts = NULL, finish = identity, ...) {
  .model_frame(formula, data, list(`(weights)` = weights, `(offset)` = offset), subset, na_action, function(frame) {
    if (!frame$plan$has_response) .refuse("the formula needs a response")
    variables <- .with_contrasts(lapply(frame$variables, .without_unused_levels), contrasts)
    frame$variables <- variables
    frame["response"] <- list(variables[[1L]])
    examples <- lapply(variables, function(x) if (is.factor(x)) x[0L] else NCOL(x))
    finish(c(frame, .design(frame$plan, variables, length(frame$kept)), list(examples = examples)))
  }, ...)
}

# What a fit's methods need of its frame.
.kept_of <- function(frame) {
  frame[c("plan", "examples", "bases", "has_offset_argument", "padding", "kept", "x", "assign")]
}

.with_contrasts <- function(variables, contrasts) {
  .unroll(length(contrasts), function(k) {
    name <- .known(names(contrasts)[[k]], "the names of `contrasts`")
    if (!is.factor(variables[[name]])) .refuse("`contrasts` must name factors of the model")
    variables[[name]] <<- .with_part(variables[[name]], "contrasts", contrasts[[k]])
  })
  variables
}

model.matrix <- function(object, ...) .refuse("model.matrix() takes a formula or a fit")
model.matrix.lm <- function(object) {
  .labelled_design(object$.model$x, names(object$residuals), names(object$coefficients))
}

model.matrix.formula <- function(object, data = NULL, contrasts.arg = NULL) {
  .model_frame(object, data, list(), NULL, NULL, function(frame) {
    design <- .design(frame$plan, .with_contrasts(frame$variables, contrasts.arg), length(frame$kept))
    .labelled_design(design$x, frame$rows, design$names)
  })
}

.labelled_design <- function(x, rows, columns) {
  .omits(c("assign", "contrasts"))
  .with_axes(x, dim(x), list(rows, columns))
}

.result_table <- function(columns, row_names = NULL, classes = NULL) {
  .frame(columns, NROW(columns[[1L]]), row_names, classes = c(classes, "data.frame"))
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

.model_variables <- function(given) {
  setNames(.unroll(length(given), function(k) {
    x <- .contents_of_object(given[[k]])
    if (is.list(x)) stop("invalid type (list) for variable '", names(given)[[k]], "'")
    if (is.null(x)) stop("invalid type (NULL) for variable '", names(given)[[k]], "'")
    if (.known(is.character(x), "the type of a model's variable")) factor(x) else x
  }), names(given))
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
    known <- .in_r("interaction_names", term, lapply(parts, `[`, c("suffixes", "width")))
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
  if (is.logical(x)) x <- .factor(as.integer(x) + 1L, c("FALSE", "TRUE"))
  if (!is.factor(x)) {
    width <- if (.likely(!is.matrix(x))) 1L else NCOL(x)
    return(list(values = .numbers(x), width = width, suffixes = if (width != 1L) colnames(x), is_plain = width == 1L))
  }
  if (nlevels(x) < 2L) stop("contrasts can be applied only to factors with 2 or more levels")
  given <- .other_attributes(x)[["contrasts"]]
  unknown <- "these contrasts need levels that are known before the run"
  if (has_all_levels || (is.null(given) && .in_r("uses_treatment_contrasts", is.ordered(x), .otherwise = unknown))) {
    shown <- seq_len(nlevels(x) - !has_all_levels) + !has_all_levels
    size <- n * length(shown)
    values <- as.double(.recycle(as.integer(x), size) == .recycle(shown, size, n))
    return(list(values = values, width = length(shown), suffixes = .take(levels(x), shown), is_plain = FALSE))
  }
  coding <- .in_r("contrast_matrix", levels(x), is.ordered(x), given, .otherwise = unknown)
  values <- .numbers(coding[as.integer(x), , drop = FALSE])
  list(values = values, width = ncol(coding), suffixes = colnames(coding), is_plain = FALSE)
}
