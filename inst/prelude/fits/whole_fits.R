# The fields of R's lm() and glm() that ours do not need. They are made when they are read, or when the whole fit is the
# result, which R/host-fits.R then finishes.

.has_whole_form <- function(x) switch(c(oldClass(x), "list")[[1L]], lm = , glm = , aov = TRUE, FALSE)

.field_of_lm <- function(fit, name) {
  parts <- .parts(fit)
  switch(name,
    qr = .reflections_of(fit)$qr,
    effects = .reflections_of(fit)$effects,
    model = model.frame(fit),
    terms = .terms_of(parts$.model),
    na.action = .omissions(parts$.model),
    xlevels = .levels_of(parts$.model),
    weights = ,
    offset = parts[[name]],
    formula = if (inherits(fit, "glm")) formula(fit) else .not_computed(),
    data = if (is.null(parts[[".data"]])) .not_computed() else parts[[".data"]],
    .not_computed()
  )
}

.reflections_of <- function(fit) {
  root <- sqrt(.influence_weights(fit))
  is_glm <- inherits(fit, "glm")
  .reflection_fields(model.matrix(fit) * root, root * if (is_glm) fit$.working else .linear_target(fit),
                     if (is_glm) .aliasing_tolerance(fit$.control) else 1e-7, names(fit$coefficients))
}

.linear_target <- function(fit) .bare(fit$residuals) + .bare(fit$fitted.values) - .offset_of(.parts(fit))

.levels_of <- function(model) {
  predictors <- model$examples[-1L]
  lapply(predictors[.known(unlist(lapply(unname(predictors), is.factor)))], levels)
}

.visible_fields <- function(x) .parts(x)[.in_r("is_visible_field", names(.parts(x)))]

.whole_fit <- function(fit) {
  reflections <- .reflections_of(fit)
  model <- fit$.model
  fields <- c(.visible_fields(fit), list(
    effects = reflections$effects, qr = .parts(reflections$qr), model = model.frame(fit), call = fit$.call,
    xlevels = .levels_of(model), assign = model$assign,
    contrasts = lapply(model$examples, function(x) .other_attributes(x)[["contrasts"]])
  ))
  if (inherits(fit, "glm")) {
    family <- fit$.family
    fields <- c(fields, list(family = family$recipe, control = fit$.control, data = .parts(fit)[[".data"]]))
  }
  .object(fields, list(.finish = "finished_fit"), oldClass(fit))
}

.whole_summary <- function(x) {
  .object(c(.visible_fields(x), list(fit = .whole_fit(x$.fit))), list(.finish = "finished_summary"), oldClass(x))
}
