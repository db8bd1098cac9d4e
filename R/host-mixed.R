# What inst/prelude asks of R about a mixed model, beside its terms.

known_groups <- function(variables) {
  groups <- interaction(variables, drop = TRUE, lex.order = TRUE)
  list(codes = as.integer(groups), count = nlevels(groups))
}

# Which of lme4's checks of the data stop the fit; or NULL, if one would do anything else.
mixed_checks <- function(control) {
  actions <- c(few_levels = "check.nlev.gtr.1", many_levels = "check.nobs.vs.nlev", many_effects = "check.nobs.vs.nRE")
  actions <- vapply(actions, function(name) c(control$checkControl[[name]], "stop")[[1]], "")
  singular <- c(control$checkConv$check.conv.singular$action, "message")[[1]]
  if (!all(actions %in% c("stop", "ignore")) || !singular %in% c("message", "ignore")) return(NULL)
  c(as.list(actions == "stop"), singular = singular == "message",
    rank = identical(control$checkControl$check.rankX, "stop.deficient"))
}

is_plain_lme_control <- function(control) !isTRUE(control$sigma > 0)

variance_labels <- function(count, has_scale) {
  c(sprintf(".sig%02d", seq_len(count - has_scale)), if (has_scale) ".sigma")
}

tidy_effects <- function(effects) {
  if ("fixed" %in% effects && all(effects %in% c("fixed", "ran_pars"))) list(has_variances = "ran_pars" %in% effects)
}

# NA if `re.form` names only some of them.
conditions_on_effects <- function(re_form) {
  if (is.null(re_form)) TRUE else if (identical(re_form, NA) || deparse1(re_form) == "~0") FALSE else NA
}

theta_names <- function(grouping, effects) {
  cells <- outer(effects, effects, function(row, column) ifelse(row == column, row, paste(row, column, sep = ".")))
  paste(grouping, cells[lower.tri(cells, TRUE)], sep = ".")
}

# The estimates of a fit that lme4 made before the call, with its terms in the order of its formula; or NULL.
describe_mixed_fit <- function(fit) {
  frame <- stats::model.frame(fit)
  plan <- plan_mixed(stats::formula(fit), NULL)
  columns <- lme4::getME(fit, "cnms")
  ours <- Map(function(grouping, term) c(grouping, colnames(stats::model.matrix(term$plan$formula, frame))),
              names(plan$random), plan$random)
  at <- match(ours, Map(c, names(columns), columns))
  if (anyNA(at) || inherits(attr(frame, "na.action"), "exclude")) return(NULL)
  lambdas <- unname(lme4::getME(fit, "Tlist"))[at]
  effects <- lme4::ranef(fit, condVar = FALSE)
  call <- call_as_text(stats::getCall(fit))
  call[[1]] <- switch(class(fit), lmerMod = "lme4::lmer", glmerMod = "lme4::glmer", "lmerTest::lmer")
  contrasts <- attr(lme4::getME(fit, "X"), "contrasts")
  list(
    formula = stats::formula(fit), frame = structure(frame, terms = NULL, formula = NULL, na.action = NULL),
    call = call, contrasts = contrasts[vapply(frame[names(contrasts)], is.factor, NA)],
    beta = lme4::fixef(fit), sigma = stats::sigma(fit), lambdas = stats::setNames(lambdas, names(plan$random)),
    effects = lapply(unname(ours), function(own) unname(as.matrix(effects[[own[[1]]]][own[-1]]))),
    eta = stats::predict(fit), is_restricted = lme4::isREML(fit), family = stats::family(fit),
    weights = stats::weights(fit), nodes = if (lme4::isGLMM(fit)) fit@devcomp$dims[["nAGQ"]]
  )
}

# The `pairs` of a term and one that contains it, which is itself or adds only factors to it.
plan_hypotheses <- function(plan, is_factor, type) {
  type <- (match(as.character(type), c("1", "2", "3", "I", "II", "III")) - 1) %% 3 + 1
  has <- plan$factors > 0
  grid <- expand.grid(tested = seq_len(ncol(has)), other = seq_len(ncol(has)))
  pairs <- Map(function(tested, other) {
    at <- unname(which(has[, other]))
    if (all(has[, other] == has[, tested] | has[, other] & is_factor)) {
      list(tested = tested, other = other, variables = at, is_factor = is_factor[at], is_added = !has[at, tested])
    }
  }, grid$tested, grid$other)
  pairs <- Filter(Negate(is.null), pairs)
  has_margins <- plan$has_intercept && !any(plan$factors[is_factor, ] == 2)
  if (is.na(type) || (type > 1 && !has_margins) || (type == 2 && length(pairs) > ncol(has))) {
    return(list(refusal = "tests of type III need an intercept and all margins, and those of type II no interactions"))
  }
  list(pairs = pairs, is_sequential = type == 1,
       heading = paste("Type", strrep("I", type), "Analysis of Variance Table with Satterthwaite's method"))
}

# Our terms are named as lme4's, such as `inner:outer`, and come from the innermost.
nested_names <- function(groupings) rev(sub(":.*", "", groupings))

sorted_terms <- function(plan) paste(c(sort(plan$labels), plan$has_intercept), collapse = "&")

lme_call_text <- function(call, formula) {
  call <- call_from_text(replace(call, c(1, match("fixed", names(call))), c("lme.formula", deparse1(formula))))
  paste(deparse(match.call(nlme::lme.formula, call)), collapse = "")
}

# The matrix of nlme's VarCorr(), as `places` among its fixed `texts`, and then the variances, their roots and the
# correlations. `effects` has the names of each grouping's effects.
variance_layout <- function(effects, side) {
  labels <- effects[[1]]
  width <- length(labels)
  count <- length(effects) * width + 1
  is_pair <- lower.tri(diag(width))
  kind <- paste0("pdLogChol(", side, ")")
  texts <- c("", kind, abbreviate(labels, 6))
  blocks <- lapply(seq_along(effects) - 1, function(k) {
    corr <- matrix(1, width, width)
    corr[1, ] <- seq_len(width) + 2
    corr[is_pair] <- length(texts) + 2 * count + k * sum(is_pair) + seq_len(sum(is_pair))
    at <- stats::setNames(length(texts) + k * width + seq_len(width), labels)
    title <- matrix(c(2, rep(1, width)), 1, dimnames = list(paste(names(effects)[[k + 1]], "="), NULL))
    rbind(if (length(effects) > 1) title, cbind(at, at + count, corr[, -width, drop = FALSE]))
  })
  places <- rbind(do.call(rbind, blocks), Residual = c(length(texts) + count * 1:2, rep(1, width - 1)))
  colnames(places) <- c("Variance", "StdDev", "Corr", character(width))[seq_len(width + 1)]
  storage.mode(places) <- "integer"
  list(texts = unname(texts), places = places,
       attributes = if (length(effects) == 1) list(title = paste(names(effects), "=", kind)))
}

# For the standard normal density (Golub and Welsch, 1969, Mathematics of Computation 23, 221-230).
gauss_hermite <- function(count) {
  jacobi <- outer(seq_len(count), seq_len(count), function(i, j) sqrt(pmin(i, j)) * (abs(i - j) == 1))
  parts <- eigen(jacobi, symmetric = TRUE)
  list(nodes = parts$values, weights = parts$vectors[1, ]^2)
}
