# A fit keeps the text of its call as `.call`. update() has R change that, and compiles the new call.

update <- function(object, formula., ..., data) {
  .updated(object, .written_call("update"), if (!missing(formula.)) formula., if (!missing(data)) data)
}

`lme4::update.merMod` <- update
`lmerTest::update.lmerModLmerTest` <- update

`nlme::update.lme` <- function(object, fixed., ..., data) {
  .updated(object, .written_call("update"), if (!missing(fixed.)) fixed., if (!missing(data)) data)
}

.updated <- function(object, changes, new_formula, data) {
  if (.representation(object) == "object" && inherits(object, "lm")) object <- .as_record.lm(object)
  if (.representation(object) == "object" && inherits(object, c("coxph", "nls"))) object <- .as_record.coxph(object)
  if (.representation(object) != "record" || is.null(.parts(object)$.call)) {
    .refuse("update() takes a formula, or a fit that has one")
  }
  values <- list(
    .formula = if (is.null(new_formula)) formula(object) else update.formula(formula(object), new_formula),
    .data = data, .family = if (inherits(object, c("glm", "glmerMod"))) object$.family$object
  )
  plan <- .in_r("plan_update", object$.call, changes, values$.formula, .otherwise = "the fit's call must be known")
  if (!is.null(plan$refusal)) .refuse(plan$refusal)
  .with_part(.among(values, plan$code), ".call", plan$call)
}

update.formula <- function(old, new) .in_r("updated_formula", old, new, .otherwise = "the formulas must be known")

# The code of an argument of the fit's call, to be evaluated where its formula was made.
.argument_of <- function(fit, name) {
  code <- .in_r("revived", fit$.call[[name]], formula(fit), .otherwise = "the fit's call must be known")
  if (is.null(code)) .refuse(paste0("the fit's `", name, "` must be written in its call")) else code
}

.as_record.coxph <- function(fit) {
  unknown <- "a fit must be made in the function, or be known before the run"
  .instance("record", .in_r("describe_other_fit", fit, .otherwise = unknown), oldClass(fit))
}

.as_record.nls <- .as_record.coxph
.as_record.lme <- .as_record.coxph
