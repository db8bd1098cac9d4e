#include "rlang/purity.hpp"

#include <iterator>
#include <map>
#include <sstream>
#include <unordered_set>

namespace clstats::rlang {
namespace {

std::unordered_set<std::string> words(const char* text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

}  // namespace

bool is_pure(const std::string& name) {
  static const auto kNames = words(
      // Text
      "format formatC prettyNum toString strsplit grep regexpr gregexpr regexec regmatches make.names make.unique "
      "abbreviate strtoi strwrap shQuote sQuote dQuote noquote utf8ToInt intToUtf8 charmatch pmatch agrepl "
      "encodeString gettext gettextf basename dirname file.path type.convert glob2rx "
      // Language and the session
      "formula as.formula reformulate terms update.formula all.vars all.names delete.response drop.terms as.name "
      "as.symbol is.call is.name deparse deparse1 str2lang parse typeof mode storage.mode formals formalArgs body "
      "all.equal getOption Sys.getenv file.exists dir.exists system.file interactive packageVersion getRversion "
      "nlevels "

      // Vectors, sets and tables
      "expand.grid combn sequence gl cut interaction relevel reorder as.factor as.ordered ordered addNA table "
      "prop.table proportions margin.table marginSums addmargins tapply split unsplit ave rowsum merge stack "
      "unstack rle inverse.rle embed pretty rev mapply modifyList relist rapply is.unsorted setequal bitwAnd bitwOr "
      "bitwXor intToBits zapsmall arrayInd asplit data.matrix as.data.frame complete.cases summary fivenum "
      "na.omit na.exclude na.fail na.pass "
      "as.Date difftime seq.Date ts time frequency Re Im Mod Arg Conj complex fft convolve polyroot "
      // Matrices
      "kronecker %x% norm rcond kappa isSymmetric toeplitz "
      "cov2cor cov.wt mahalanobis dist prcomp princomp cmdscale hclust cutree MASS::ginv MASS::Null Matrix::nearPD "
      // Smoothing and series
      "poly polym approx spline density lowess smooth.spline ksmooth runmed isoreg filter ARMAacf ARMAtoMA ar arima "
      "ppoints bs ns splineDesign "
      // Models
      "binomial gaussian poisson Gamma inverse.gaussian quasi quasibinomial quasipoisson make.link power family "
      "glm.control nls.control contrasts contr.treatment contr.sum contr.helmert contr.poly contr.SAS glm.fit "
      "lm.wfit anova drop1 TukeyHSD predict vcov confint confint.default sigma deviance df.residual nobs logLik AIC "
      "BIC weights hatvalues rstandard rstudent cooks.distance optim optimHess nlminb nlm integrate "
      "nlme::lmeControl lme4::lmerControl lme4::glmerControl lme4::.makeCC lme4::fixef lme4::ranef lme4::VarCorr "
      "nlme::fixef nlme::ranef nlme::VarCorr survival::Surv MASS::negative.binomial MASS::psi.huber MASS::psi.bisquare "
      "survival::coxph.control "
      "lme4::isSingular sandwich::vcovHC sandwich::vcovCL lmtest::coeftest generics::tidy generics::glance "
      // Tests
      "wilcox.test chisq.test fisher.test prop.test binom.test poisson.test mcnemar.test ks.test shapiro.test "
      "kruskal.test var.test bartlett.test p.adjust power.t.test power.prop.test pbirthday qbirthday ");
  return kNames.contains(name) || is_elementwise(name) || quotes_arguments(name);
}

bool quotes_arguments(const std::string& name) {
  static const auto kNames = words(
      "quote expression alist subset transform within aggregate xtabs by model.matrix model.frame aov nls loess "
      "oneway.test MASS::glm.nb MASS::rlm MASS::polr survival::coxph survival::survfit survival::survdiff "
      "lme4::lmer lmerTest::lmer lme4::glmer nlme::lme nlme::gls ");
  return kNames.contains(name) || loads_package(name);
}

bool loads_package(const std::string& name) {
  static const auto kNames = words("library require requireNamespace loadNamespace ");
  return kNames.contains(name);
}

bool has_effects(const std::string& name) {
  static const auto kNames = words(
      "<<- set.seed sample sample.int print cat writeLines Sys.time proc.time message flush.console txtProgressBar "
      "setTxtProgressBar browser str "
      "dplyr::slice_sample dplyr::sample_n dplyr::sample_frac dplyr::across max.col "
      "setWinProgressBar close gc do.call match.fun get exists Recall UseMethod NextMethod nargs missing on.exit "
      "invokeRestart match.arg match.call sys.call subRef rmultinom "
      "rWishart arima.sim simulate kmeans MASS::mvrnorm mvtnorm::rmvnorm boot::boot ");
  return kNames.contains(name);
}

bool is_control_flow(const std::string& name) {
  static const auto kNames =
      words("{ ( <- = <<- if for while repeat switch && || return try tryCatch suppressWarnings ");
  return kNames.contains(name);
}

bool is_elementwise(const std::string& name) {
  static const auto kNames = words(
      "paste paste0 sprintf grepl sub gsub nchar nzchar trimws toupper tolower casefold chartr substr substring "
      "startsWith endsWith strrep as.character ");
  return kNames.contains(name);
}

bool goes_by_item(const std::string& function, const std::string& argument, std::size_t position) {
  static const std::map<std::string, std::size_t> kPositionOfX{{"grepl", 1},  {"sub", 2},   {"gsub", 2},
                                                               {"chartr", 2}, {"nchar", 0}, {"casefold", 0},
                                                               {"trimws", 0}, {"strrep", 0}};
  const auto only = kPositionOfX.find(function);
  if (only != kPositionOfX.end()) return argument.empty() ? position == only->second : argument == "x";
  return is_elementwise(function) && argument != "sep" && argument != "collapse";
}

bool prefers_host(const std::string& name) {
  static const auto kNames = words(
      "paste paste0 sprintf grepl as.character factor as.factor droplevels attr attributes "
      // What these give often has names or levels, which are worth knowing.
      "gl cut interaction relevel reorder table xtabs prop.table proportions tapply split aggregate by merge "
      "summary as.Date format tidyr::crossing tidyr::expand_grid "
      // Only R's own LAPACK gives its vectors their signs.
      "eigen svd qr qr.Q qr.R qr.coef qr.fitted qr.resid prcomp "
      // R's own have every argument and field, and its optimisers stop where they do.
      "optim optimHess nlminb nlm integrate nls aov model.matrix model.frame poly predict anova drop1 confint vcov "
      "dist bs ns "
      "ar filter kronecker norm wilcox.test chisq.test fisher.test ks.test power.t.test MASS::glm.nb MASS::rlm "
      "survival::coxph survival::survfit survival::survdiff lme4::lmer lmerTest::lmer lme4::glmer nlme::lme ");
  return kNames.contains(name);
}

}  // namespace clstats::rlang
