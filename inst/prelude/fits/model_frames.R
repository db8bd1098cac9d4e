# From a formula and its data to its variables. R works out the terms before the run, in R/host-models.R.

# The variables of a formula, in the rows that are kept. `extras`, such as the weights, and `subset` are quoted.
# `na_action` is a list of that argument, if it was given. `finish` is called while the formula is still a single one.
.model_frame <- function(formula, data, extras, subset, na_action, finish = identity, planner = "plan_model", ...,
                         passes_missing = FALSE) {
  if (is.array(data)) stop("'data' must be a data.frame, not a matrix or an array")
  among <- function(quoted) if (!is.null(quoted)) .value_among(data, quoted)
  extras <- lapply(extras, among)
  subset <- among(subset)
  is_evaluated <- !is.null(.other_attributes(data)[[".is_evaluated"]])
  policy <- if (is_evaluated) "na.pass" else .na_policy(na_action, data)
  .for_each_case(formula, function(formula) {
    plan <- .in_r(planner, formula, names(data), ..., .otherwise = "a formula must be known, or be one of a few")
    if (!is.null(plan$refusal)) .refuse(plan$refusal)
    given <- if (is_evaluated) .evaluated_variables(plan, data) else .evaluate_variables(plan, data)
    variables <- .model_variables(given)
    n <- if (length(variables) > 0L) NROW(variables[[1L]]) else nrow(data)
    ids <- .model_row_ids(data, if (plan$has_response) variables[[1L]], n)
    columns <- c(variables, extras)
    .check_heights(columns, n)
    columns <- c(columns, list(`(rows)` = seq_len(n)))
    if (!is.null(subset)) {
      selected <- seq_len(n)[subset]
      columns <- lapply(columns, .at_rows, selected)
      ids <- .names_of_rows(.frame(list(), n, ids), selected, FALSE)
    }
    is_complete <- Reduce(`&`, lapply(columns, .is_complete))
    if (policy == "na.pass") {
      if (!passes_missing && !.likely(all(is_complete))) .refuse("missing values cannot be passed to a fit")
      is_complete <- .recycle(TRUE, length(is_complete))
    }
    labels <- .labels_of_rows(ids, length(is_complete))
    padding <- if (policy == "na.exclude") setNames(.pick(is_complete, cumsum(is_complete), NA_integer_), labels)
    if (.may_omit(is_complete)) {
      if (policy == "na.fail" && !all(is_complete)) stop("missing values in object")
      columns <- lapply(columns, .at_rows, which(is_complete))
      labels <- .take(labels, which(is_complete))
    }
    variables <- columns[seq_along(variables)]
    finish(list(
      plan = plan, variables = variables, response = if (plan$has_response) variables[[1L]], kept = columns$`(rows)`,
      rows = labels, weights = columns[["(weights)"]], padding = padding,
      offset = .total_offset(plan, variables, columns[["(offset)"]]),
      has_offset_argument = !is.null(extras[["(offset)"]]),
      bases = .unroll(length(given), function(k) {
        if (.known(plan$remembers[[k]])) .basis(given[[k]], if (!is_evaluated) plan$scaled[[k]], data)
      }),
      origin = list(columns = c(given, extras), ids = ids, is_complete = is_complete),
      censoring = if (plan$has_response && inherits(given[[1L]], "Surv")) attr(given[[1L]], "type")
    ))
  })
}

# One speculation serves all that ask, since each that fails costs a build.
.may_omit <- function(is_complete) !.assumed(all(is_complete), everywhere = TRUE)

.evaluate_variables <- function(plan, data) {
  if (plan$lacks_bases) .refuse("these terms lack what poly() or scale() took from the data; use predict() on the fit")
  .map_fields(plan$variables, function(variable) .among(data, variable))
}

# A model frame has a column for each variable, such as `log(x)`.
.as_evaluated <- function(frame) .with_part(frame, ".is_evaluated", TRUE)

.evaluated_variables <- function(plan, frame) {
  labels <- .known(names(plan$variables))
  if (!all(labels %in% names(frame))) stop("model frame and formula mismatch in model.matrix()")
  setNames(.unroll(length(labels), function(k) frame[[labels[[k]]]]), labels)
}

model.frame <- function(formula, ...) model.frame.formula(formula, ...)

model.frame.formula <- function(formula, data = NULL, subset, na.action, drop.unused.levels = FALSE, ..., weights,
                                offset) {
  if (...length() > 0L) .refuse("model.frame() takes no `xlev`, nor further variables but `weights` and `offset`")
  extras <- list(`(weights)` = .quoted(weights), `(offset)` = .quoted(offset))
  .model_frame(formula, data, extras, .quoted(subset), if (!missing(na.action)) list(na.action), passes_missing = TRUE,
               function(frame) .frame_of(frame, .known(drop.unused.levels, "`drop.unused.levels`")))
}

model.frame.lm <- function(formula) .frame_of(formula$.model, TRUE)
model.frame.glm <- model.frame.lm

# R's model frame, whose columns keep their types and attributes.
.frame_of <- function(model, drops_levels) {
  given <- model$origin$columns
  if (is.null(given) || !is.null(model$origin$has_old_response)) {
    .refuse("take the model frame of this fit before the call")
  }
  columns <- .unroll(length(given), function(k) {
    x <- given[[k]]
    if (.representation(x) == "object") return(.with_part(x, ".data", .at_rows(.contents(x), model$kept)))
    x <- .at_rows(x, model$kept)
    basis <- if (k <= length(model$bases)) model$bases[[k]]
    if (!is.null(basis)) x <- .object(x, setNames(basis, c("scaled:center", "scaled:scale")), NULL)
    if (drops_levels) .without_unused_levels(x) else x
  })
  columns <- setNames(columns, names(given))[.known(unlist(lapply(unname(given), Negate(is.null))))]
  ids <- model$origin$ids
  is_complete <- model$origin$is_complete
  if (.may_omit(is_complete) && !all(is_complete)) {
    ids <- .names_of_rows(.frame(list(), length(is_complete), ids), which(is_complete), TRUE)
  }
  .frame(columns, length(model$kept), ids, attributes = list(terms = .terms_of(model), na.action = .omissions(model)))
}

.terms_of <- function(model) .in_r("terms_of", model$plan, .otherwise = "the formula must be known")
terms.lm <- function(x) .terms_of(x$.model)

# R's `na.action`.
.omissions <- function(model) {
  is_complete <- model$origin$is_complete
  if (is.null(is_complete)) .refuse("take the `na.action` of this fit before the call")
  if (.may_omit(is_complete) && !all(is_complete)) {
    gone <- which(!is_complete)
    labels <- .take(.labels_of_rows(model$origin$ids, length(is_complete)), gone)
    .object(setNames(gone, labels), list(), if (is.null(model$padding)) "omit" else "exclude")
  }
}

model.response <- function(data, type = "any") {
  terms <- .other_attributes(data)[["terms"]]
  if (is.null(terms)) stop("invalid 'data' argument")
  if (attr(terms, "response") == 0L) return(NULL)
  y <- data[[1L]]
  if (!is.null(oldClass(y)) && !is.factor(y) || type != "any" && !is.numeric(y)) {
    .refuse("model.response() takes a response of numbers or a factor; use `[[1]]`")
  }
  if (type != "any") y <- y + 0
  if (.assumed(NCOL(y) == 1L)) return(setNames(if (is.factor(y)) y else .bare(y), rownames(data)))
  if (is.null(rownames(y))) `rownames<-`(y, rownames(data)) else y
}

model.weights <- function(x) x[["(weights)"]]

model.offset <- function(x) {
  .total_offset(list(offsets = as.integer(attr(attr(x, "terms"), "offset"))), as.list(x), x[["(offset)"]])
}

# The same with the design matrix of a fit, which has a response and no unused levels.
.model <- function(formula, data, weights, subset, offset, na_action, contrasts = NULL, finish = identity, ...) {
  .model_frame(formula, data, list(`(weights)` = weights, `(offset)` = offset), subset, na_action, function(frame) {
    if (!frame$plan$has_response) .refuse("the formula needs a response")
    frame$variables <- .with_contrasts(lapply(frame$variables, .without_unused_levels), contrasts)
    frame["response"] <- list(frame$variables[[1L]])
    finish(.with_design(frame))
  }, ...)
}

# The `examples` are what predict() needs of each variable: an empty factor, or its number of columns.
.with_design <- function(frame) {
  examples <- lapply(frame$variables, function(x) if (is.factor(x)) x[0L] else NCOL(x))
  c(frame, .design(frame$plan, frame$variables, length(frame$kept)), list(examples = examples))
}

# What a fit's methods need of its frame.
.kept_of <- function(frame) {
  frame[c("plan", "examples", "bases", "has_offset_argument", "padding", "kept", "x", "assign", "origin")]
}

.result_table <- function(columns, row_names = NULL, classes = NULL) {
  .frame(columns, NROW(columns[[1L]]), row_names, classes = c(classes, "data.frame"))
}

.na_policy <- function(given, data) {
  unknown <- "`na.action` must be na.omit, na.exclude, na.fail or na.pass, in the call and as an option"
  own <- .other_attributes(data)[["na.action"]]
  # Numbers there are only the rows that were dropped before.
  policy <- .known(.in_r("na_policy", given, if (!is.numeric(own)) own, .otherwise = unknown))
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

# As a data frame's: integers, strings, or NULL if they are automatic.
.model_row_ids <- function(data, response, n) {
  if (is.data.frame(data) && .assumed(nrow(data) == n)) return(.row_names(data))
  if (is.matrix(response)) rownames(response) else names(response)
}

.labels_of_rows <- function(ids, n) .on_demand(n, if (is.null(ids)) .row_labels(n) else as.character(ids))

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
