# A mixed model's values for new data, and responses that are drawn from it.

`lme4::predict.merMod` <- function(object, newdata = NULL, ..., re.form = NULL, type = "link",
                                   allow.new.levels = FALSE) {
  if (...length() > 0L) .refuse("predict() of a mixed model takes `newdata`, `re.form`, `type` and `allow.new.levels`")
  eta <- .mixed_prediction(object, newdata, .conditions_on_effects(re.form), function(is_new) {
    if (!allow.new.levels && any(is_new)) stop("new levels detected in newdata")
    0
  })
  if (.choice(type, "link", "response") == "response" && inherits(object, "glmerMod")) {
    eta <- setNames(.link_inverse(object$.family$link, .bare(eta)), names(eta))
  }
  if (is.null(newdata)) .padded(object, eta) else eta
}

.conditions_on_effects <- function(re_form) {
  answer <- .in_r("conditions_on_effects", re_form, .otherwise = "`re.form` must be known before the run")
  if (is.na(answer)) .refuse("`re.form` must be NULL, NA or `~0` on the device") else answer
}

.fixed_predictor <- function(fit) .combination(fit$.model$x, fit$.beta) + .offset_of(fit$.model)

# `unseen` is told which rows are of groups that the fit has not seen, and gives their effect.
.mixed_prediction <- function(fit, data, has_effects, unseen) {
  model <- fit$.model
  if (is.null(data) && has_effects) return(fit$.eta)
  # lme4 leaves such an offset out.
  if (model$has_offset_argument) .refuse("predict() of a mixed model takes an offset only as a term of the formula")
  if (is.null(data)) return(setNames(.fixed_predictor(fit), model$rows))
  new <- .new_design(fit, data)
  if (ncol(new$x) != length(model$is_kept)) stop("non-conformable arguments")
  x <- if (.assumed(all(model$is_kept))) new$x else new$x[, model$is_kept, drop = FALSE]
  eta <- .combination(x, fit$.beta) + .offset_of(new)
  predictors <- .plan_prediction(model, data)$variables
  .unroll(has_effects * length(model$plan$random), function(k) {
    term <- model$plan$random[[k]]
    variables <- .new_variables(model, data, predictors, .in_r("is_in_terms", term$plan)[-1L])
    groups <- lapply(predictors[term$groups - 1L], function(code) .among(data, code))
    codes <- .codes_in(model$design$terms[[k]], unname(groups))
    is_new <- is.na(codes)
    effects <- .term_predictor(.design(term$plan, variables, nrow(x))$x, fit$.effects[[k]], .pick(is_new, 1L, codes))
    eta <<- eta + .pick(is_new, unseen(is_new), effects)
  })
  setNames(.bare(eta), new$rows)
}

# The code of the term's group that each new row is in, or NA.
.codes_in <- function(term, groups) {
  old <- lapply(term$groups, function(x) x[.first_rows(term)])
  key <- function(variables) {
    places <- .unroll(length(old), function(k) as.double(match(variables[[k]], old[[k]])))
    Reduce(function(a, b) a * term$count + b, places)
  }
  match(key(groups), key(old))
}

`lme4::simulate.merMod` <- function(object, nsim = 1, ..., use.u = FALSE, re.form = NA) {
  if (...length() > 0L) .refuse("simulate() of a mixed model takes only `nsim`, `use.u` and `re.form` on the device")
  count <- .known(as.integer(nsim), "`nsim`")
  model <- object$.model
  keeps_effects <- .known(use.u, "`use.u`") || .conditions_on_effects(re.form)
  eta <- if (keeps_effects) .recycle(.bare(object$.eta), length(model$kept) * count) else
    .fixed_predictor(object) + .drawn_effects(object, count)
  draws <- if (inherits(object, "glmerMod")) {
    .drawn_responses(object$.family$kind, model, .link_inverse(object$.family$link, eta),
                     .recycle(object$.weights, length(eta)))
  } else {
    if (!is.null(model$weights)) .refuse("simulate() takes no fit of lmer() with weights on the device")
    eta + object$.sigma * rnorm(length(eta))
  }
  .simulations(object, draws, count, model$rows)
}

# What new effects add to each row of each simulation. They are drawn in the order of lme4's terms, for cl_replay().
.drawn_effects <- function(fit, count) {
  terms <- fit$.model$design$terms
  sizes <- .of_each(terms, function(term) term$count * ncol(term$z))
  order <- unlist(.in_lme4_order(fit, as.list(seq_along(terms))), use.names = FALSE)
  starts <- (cumsum(sizes[order]) - sizes[order])[.inverse(order)]
  spherical <- .as_columns(rnorm(sum(sizes) * count) * fit$.sigma, sum(sizes), count)
  .bare(sapply(seq_len(count), function(j) {
    Reduce(`+`, .unroll(length(terms), function(k) {
      term <- terms[[k]]
      own <- .as_columns(spherical[starts[[k]] + seq_len(sizes[[k]]), j], ncol(term$z), term$count)
      .term_predictor(.own_columns(term), t(fit$.lambdas[[k]] %*% own), term$codes)
    }))
  }))
}
