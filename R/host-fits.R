# Fits that cross between R and the device: their calls, those made before the run, and those that are its results.

# As `.written_call()` gives it in the prelude. Objects that do.call() has put in a call count as not written.
call_as_text <- function(call) {
  vapply(as.list(call), function(code) {
    is_object <- !is.language(code) && any(rapply(list(code), is.object), is.object(code), is.function(code))
    if (is_object) NA_character_ else deparse1(code, backtick = TRUE, control = exact_deparsing)
  }, "")
}

exact_deparsing <- c("keepInteger", "keepNA", "niceNames", "digits17")

call_from_text <- function(texts) {
  as.call(lapply(replace(texts, is.na(texts), names(texts)[is.na(texts)]), str2lang))
}

revived <- function(text, formula) if (!is.na(text)) one_sided(str2lang(text), environment(formula))

updated_formula <- function(old, new) stats::update.formula(old, new)

# The `code` that makes the new fit, and its `call`. The code has `.formula`, `.data` and `.family` for values that the
# prelude holds, in place of arguments that are new or were not written.
plan_update <- function(call, changes, formula) {
  is_formula <- names(call) %in% c("formula", "fixed")
  if (any(c("formula.", "fixed.") %in% names(changes)) || is.na(call[is_formula]) || call[is_formula] == ".formula") {
    call[is_formula] <- ".formula"
  }
  changes <- changes[-1][!names(changes)[-1] %in% c("object", "formula.", "fixed.")]
  if (!all(nzchar(names(changes)))) return(list(refusal = "the further arguments of update() need names"))
  call[names(changes)] <- changes
  call <- call[!(names(call) %in% names(changes) & call %in% "NULL")]
  texts <- call
  if ("data" %in% intersect(names(changes), names(call))) texts[["data"]] <- ".data"
  if (is.na(texts["family"]) && "family" %in% setdiff(names(call), names(changes))) texts[["family"]] <- ".family"
  if (anyNA(texts)) {
    return(list(refusal = paste0("update() needs `", names(texts)[is.na(texts)][[1]], "` written in a call")))
  }
  code <- call_from_text(texts)
  # lme4 looks where the formula was made before it looks where update() is called.
  is_at_home <- grepl("lmer$", call[[1]]) && !identical(environment(formula), parent.frame()) &&
    all(vapply(setdiff(all.vars(code$data), ".data"), exists, NA, environment(formula)))
  list(code = one_sided(code, if (is_at_home) environment(formula) else parent.frame()), call = call)
}

# What predict() needs of a fit that was made before the call.
describe_model <- function(fit, plan) {
  frame <- stats::model.frame(fit)
  example <- function(name) {
    x <- frame[[name]]
    if (!is.factor(x) && !is.character(x)) return(NCOL(x))
    structure(factor(NULL, levels(factor(x)), ordered = is.ordered(x)), contrasts = fit$contrasts[[name]])
  }
  basis <- function(code) {
    if (is_call_to(code, "poly") && is.numeric(code$coefs$alpha)) return(code$coefs)
    if (is_call_to(code, "ns") || is_call_to(code, "bs")) {
      return(list(degree = c(code$degree, 3L)[[1]], knots = code$knots, Boundary.knots = code$Boundary.knots,
                  intercept = code$intercept, spline = sub(".*::", "", deparse1(code[[1]]))))
    }
    if (is_call_to(code, "scale") && is.numeric(code$center) && is.numeric(code$scale)) {
      as.list(code)[c("center", "scale")]
    }
  }
  remade <- as.list(attr(stats::terms(fit), "predvars"))[-1]
  list(
    plan = plan, examples = sapply(names(plan$variables), example, simplify = FALSE), padding = NULL,
    has_offset_argument = !is.null(fit$call$offset),
    bases = lapply(remade[match(names(plan$variables), names(frame))], basis)
  )
}

# The fields of one of our records, for a fit of lm() or glm().
describe_fit <- function(fit) {
  x <- stats::model.matrix(fit)
  is_aliased <- unname(is.na(fit$coefficients))
  kept <- seq_len(fit$rank)
  triangle <- diag(as.double(is_aliased), ncol(x))
  triangle[!is_aliased, !is_aliased] <- qr.R(fit$qr)[kept, kept]
  effects <- replace(numeric(ncol(x)), !is_aliased, fit$effects[kept])
  model <- c(describe_model(fit, plan_model(stats::formula(fit), NULL)), list(
    kept = setdiff(seq_len(nrow(x) + length(fit$na.action)), fit$na.action), x = matrix(x, nrow(x)),
    assign = attr(x, "assign")
  ))
  hidden <- list(
    .qr = list(triangle = triangle, effects = matrix(effects), is_aliased = is_aliased, rank = fit$rank),
    .model = model, .call = call_as_text(fit$call)
  )
  if (inherits(fit, "glm")) hidden <- c(hidden, list(.family = describe_family(fit$family), .control = fit$control))
  absent <- setdiff(c("weights", "offset"), names(fit))
  fields <- c(Filter(is.atomic, unclass(fit)), fit["family"][inherits(fit, "glm")], sapply(absent, function(name) NULL))
  is_plain <- !inherits(fit$na.action, "exclude") && !isFALSE(hidden$.family$is_standard)
  list(fields = c(fields, hidden), is_plain = is_plain)
}

# Those of other fits serve update(), and predict() where they can.
describe_other_fit <- function(fit) {
  call <- call_as_text(stats::getCall(fit))
  if (inherits(fit, "lme")) call[[1]] <- "nlme::lme"
  formula <- stats::formula(fit)
  fields <- list(.call = call, .model = list(plan = list(whole = formula, formula = formula)))
  if (inherits(fit, "nls")) return(c(fields, list(.estimate = stats::coef(fit), .right = sides_of(formula)$right)))
  plan <- if (identical(class(fit), "coxph")) plan_survival(formula, NULL)
  # A Cox model keeps no data, and those of its call may be gone.
  model <- if (!is.null(plan$variables)) tryCatch(describe_model(fit, plan), error = function(error) NULL)
  if (is.null(model)) fields else c(fields[".call"], unclass(fit)[c("coefficients", "means")], list(.model = model))
}

fields_of_fit <- list(
  lm = c("coefficients", "residuals", "effects", "rank", "fitted.values", "assign", "qr", "df.residual", "na.action",
         "offset", "contrasts", "xlevels", "call", "terms", "model", "x", "y"),
  glm = c("coefficients", "residuals", "fitted.values", "effects", "R", "rank", "qr", "family", "linear.predictors",
          "deviance", "aic", "null.deviance", "iter", "weights", "prior.weights", "df.residual", "df.null", "y",
          "converged", "boundary", "model", "na.action", "x", "call", "formula", "terms", "data", "offset", "control",
          "method", "contrasts", "xlevels"),
  summary.lm = c("call", "terms", "weights", "residuals", "coefficients", "aliased", "sigma", "df", "r.squared",
                 "adj.r.squared", "fstatistic", "cov.unscaled", "na.action"),
  summary.glm = c("call", "terms", "family", "deviance", "aic", "contrasts", "df.residual", "null.deviance", "df.null",
                  "iter", "na.action", "deviance.resid", "coefficients", "aliased", "dispersion", "df", "cov.unscaled",
                  "cov.scaled"),
  coxph = c("coefficients", "var", "loglik", "score", "iter", "linear.predictors"),
  summary.coxph = c("call", "fail", "na.action", "n", "loglik", "nevent", "coefficients", "conf.int", "logtest",
                    "sctest", "rsq", "waldtest"),
  survdiff = c("n", "obs", "exp", "var", "chisq")
)

fields_of_lm <- function(has_weights) {
  union(if (has_weights) c("coefficients", "residuals", "fitted.values", "effects", "weights"), fields_of_fit$lm)
}

# The names of the fields at these positions, as far as those are fixed; or NULL.
fields_at <- function(classes, positions, has_weights, has_omissions) {
  kind <- sub("^aov$", "lm", c(classes, "")[[1]])
  order <- if (kind == "lm") fields_of_lm(has_weights) else fields_of_fit[[kind]]
  order <- switch(kind,
    lm = , glm = order[seq_len(match("na.action", order) - 1)],
    summary.lm = setdiff(order, c(if (!has_weights) "weights", "cov.unscaled", "na.action")),
    summary.glm = setdiff(order, if (!has_omissions) "na.action"),
    order
  )
  if (is.numeric(positions) && all(positions %in% seq_along(order))) order[positions]
}

is_visible_field <- function(names) !startsWith(names, ".") & names != "family"

# The function's own variables are gone when it has returned, and must not be mistaken for globals of the same name.
formula_as_text <- function(formula) {
  is_local <- function(name, scope = environment(formula)) {
    is.environment(scope) && !environmentName(scope) %in% c("R_GlobalEnv", "R_EmptyEnv", "base") &&
      (name %in% names(scope) || is_local(name, parent.env(scope)))
  }
  locals <- Filter(is_local, all.vars(formula))
  list(text = call_as_text(list(formula)), locals = as.character(locals), is_terms = inherits(formula, "terms"))
}

# The rest run on an element's result.

# The elements of a job mostly share their formula and levels, so what follows from those is kept from the last.
like_last <- function(name, key, value) {
  if (!identical(the$last_finished[[name]]$key, key)) the$last_finished[[name]] <- list(key = key, value = value)
  the$last_finished[[name]]$value
}

formula_from_text <- function(x) like_last("formula", x, revived_formula(x))

revived_formula <- function(x) {
  scope <- if (length(x$locals) > 0) new.env(parent = globalenv()) else globalenv()
  lapply(x$locals, function(name) {
    makeActiveBinding(name, function() {
      stop("`", name, "` was a variable of the function that ran on the device; give it in the data", call. = FALSE)
    }, scope)
  })
  formula <- eval(str2lang(x$text), scope)
  if (x$is_terms) terms_of(list(formula = formula)) else formula
}

# The columns of a model frame say how to make its variables for new data.
with_predictors <- function(frame) {
  attr(frame, "terms") <- like_last("terms", form_of_frame(frame), terms_with_predictors(frame))
  frame
}

# All but its values and its rows.
form_of_frame <- function(frame) {
  of_rows <- c("names", "dim", "dimnames")
  form <- function(x) list(typeof(x), dim(x)[-1], attributes(x)[!names(attributes(x)) %in% of_rows])
  list(attr(frame, "terms"), lapply(unclass(frame), form))
}

terms_with_predictors <- function(frame) {
  terms <- attr(frame, "terms")
  code <- as.list(attr(terms, "variables"))[-1]
  if (!inherits(terms, "terms") || !identical(vapply(code, deparse1, ""), names(frame)[seq_along(code)])) return(terms)
  remade <- Map(stats::makepredictcall, unname(frame[seq_along(code)]), code)
  is_lost <- vapply(code, is_call_to, NA, "scale") & mapply(identical, remade, code)
  if (!any(is_lost)) attr(terms, "predvars") <- as.call(c(quote(list), remade))
  structure(terms, dataClasses = vapply(frame, stats::.MFclass, ""))
}

# R's glm() keeps some fields that are NULL.
in_order <- function(fields, order, classes) {
  fields <- `names<-`(fields[order], order)
  is_kept <- !vapply(fields, is.null, NA) | (!is.null(fields$family) & order %in% c("offset", "contrasts", "xlevels"))
  `class<-`(fields[is_kept], classes)
}

finished_fit <- function(fit) {
  classes <- class(fit)
  fit <- unclass(fit)
  fit$terms <- attr(fit$model, "terms")
  fit$na.action <- attr(fit$model, "na.action")
  key <- list(classes, fit[c("terms", "call", "contrasts", "xlevels", "family", "control")], getOption("contrasts"))
  shared <- like_last("fit", key, shared_fields(fit, classes[[1]]))
  fit[names(shared)] <- shared
  labelled <- function(x) structure(x, assign = fit$assign, contrasts = fit$contrasts)
  if (!is.null(fit[["x"]])) fit$x <- labelled(fit$x)
  if (classes[[1]] == "glm") return(in_order(finished_glm(fit), fields_of_fit$glm, classes))
  fit$qr <- structure(replace(fit$qr, "qr", list(labelled(fit$qr$qr))), class = "qr")
  in_order(fit, fields_of_lm(!is.null(fit$weights)), classes)
}

shared_fields <- function(fit, kind) {
  call <- match.call(function_named(kind), call_from_text(fit$call))
  if (identical(call$formula, quote(.formula))) call$formula <- stats::formula(fit$terms)
  fields <- list(call = call, xlevels = stats::.getXlevels(fit$terms, fit$model),
                 contrasts = contrasts_of(fit$model[seq_along(fit$contrasts)][-1], fit$contrasts[-1]))
  if (kind != "glm") return(fields)
  c(fields, list(family = family_from(fit$family), formula = stats::formula(fit$terms), method = "glm.fit",
                 control = stats::glm.control(fit$control$epsilon, fit$control$maxit)))
}

contrasts_of <- function(predictors, given) {
  is_discrete <- vapply(predictors, function(x) is.factor(x) || is.character(x) || is.logical(x), NA)
  if (!any(is_discrete)) return(NULL)
  Map(function(x, own) if (is.null(own)) getOption("contrasts")[[1 + is.ordered(x)]] else own,
      predictors[is_discrete], given[is_discrete])
}

finished_glm <- function(fit) {
  fit$qr <- structure(fit$qr[c("qr", "rank", "qraux", "pivot", "tol")], class = "qr")
  labels <- colnames(fit$qr$qr)
  fit$R <- structure(diag(length(labels)), dimnames = list(labels, labels))
  fit$R[seq_len(min(dim(fit$qr$qr))), ] <- qr.R(fit$qr)
  if (is.null(fit$data)) fit$data <- environment(fit$terms)
  fit
}

finished_summary <- function(summary) {
  of_fit <- unclass(summary$fit)[c("call", "terms", "family", "contrasts", "na.action", "weights")]
  in_order(c(unclass(summary), of_fit), fields_of_fit[[class(summary)]], class(summary))
}
