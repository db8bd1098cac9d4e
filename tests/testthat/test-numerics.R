skip_without_device()
local_packages(c("boot", "MASS", "mvtnorm"))

set.seed(3)
ys <- by_set(function(i) rgamma(40, 2))
cells <- by_set(function(i) rnorm(16))
normal_loss <- function(p, y) -sum(dnorm(y, p[1], exp(p[2]), log = TRUE))
gamma_loss <- function(p, y) -sum(dgamma(y, p[1], p[2], log = TRUE))

test_that("optim() takes R's steps", {
  expect_same_outcomes(function(i) {
    optim(c(a = 0, b = 0), normal_loss, y = ys[, i], control = list(maxit = 60 + i %% 20))
  }, 1e-7)
  expect_refused(function(i) optim(1:2, normal_loss, y = ys[, i], method = "SANN")$par, "SANN")
  expect_refused(function(i) optim(1:2, normal_loss, y = ys[, i], control = list(temp = 1))$par, "`temp`")
})

skip_unless_long()

test_that("BFGS reaches R's optimum, and has its Hessian", {
  expect_same_outcomes(function(i) {
    found <- optim(c(a = 0, b = 0), normal_loss, y = ys[, i], method = "BFGS", hessian = TRUE)
    list(found$value, found$convergence, diag(found$hessian))
  }, 1e-6)
})

test_that("L-BFGS-B reaches R's optimum within its bounds", {
  expect_same_outcomes(function(i) {
    optim(c(1, 1), gamma_loss, y = ys[, i], method = "L-BFGS-B", lower = 0.01, upper = c(2, Inf))[c("value", "par")]
  }, 1e-5)
})

test_that("nlminb() and nlm() reach R's optimum", {
  expect_same_outcomes(function(i) {
    nlminb(c(shape = 1, rate = 1), gamma_loss, y = ys[, i], lower = 0.001)[c("par", "objective", "convergence")]
  }, 1e-4)
  expect_same_outcomes(function(i) {
    # R's warnings are of the points that its own method visits.
    found <- suppressWarnings(nlm(normal_loss, c(0, 0), y = ys[, i], hessian = TRUE))
    c(found$minimum, diag(found$hessian))
  }, 1e-4)
  expect_same_outcomes(function(i) diag(optimHess(c(a = 1, b = 0), normal_loss, y = ys[, i])), 1e-6)
})

test_that("integrate() has R's values, and fails where it does", {
  expect_same_outcomes(function(i) integrate(dgamma, 0, Inf, shape = ys[1, i])$value, 1e-4)
  expect_same_outcomes(function(i) integrate(function(x) sin(ys[2, i] * x)^2, 0, 9)[c("value", "subdivisions")])
  expect_same_outcomes(function(i) integrate(function(x) x^(-(i %% 13) / 10), 0, 1)$value)
})

test_that("functions of matrices are R's", {
  expect_same_outcomes(function(i) {
    m <- matrix(cells[, i], 4)
    s <- crossprod(m) + diag(4)
    list(m %x% diag(2), sapply(c("O", "I", "F", "M", "2"), function(type) norm(m, type)), isSymmetric(m),
         isSymmetric(s), cov2cor(s), mahalanobis(m, 1:4, s), ginv(m[, 1:3]), dmvnorm(m, 1:4, s, log = TRUE),
         as.matrix(dist(m)))
  })
})

test_that("prcomp() and eigen() are R's, apart from signs", {
  expect_same_outcomes(function(i) {
    found <- prcomp(matrix(ys[, i], 10), scale. = TRUE)
    list(found$sdev, abs(found$rotation), abs(found$x), found$center, summary(found)$importance)
  })
  expect_same_outcomes(function(i) {
    found <- eigen(matrix(cells[, i], 4))
    list(Re(found$values), Im(found$values), Mod(found$vectors), Re(found$vectors[, 1])^2)
  })
})

test_that("kmeans() makes R's transfers", {
  expect_same_outcomes(function(i) {
    points <- matrix(ys[, i], 20)
    kmeans(points, points[1:4, ])[c("cluster", "centers", "withinss", "betweenss", "size", "iter")]
  })
})

test_that("functions of series are R's", {
  expect_same_outcomes(function(i) {
    y <- cumsum(ys[, i] - 2)
    list(acf(y, plot = FALSE)$acf, pacf(y, 5, plot = FALSE)$acf, ar(y)[c("order", "ar", "var.pred", "aic", "resid")],
         filter(y, 1:4 / 3), filter(y, c(0.5, 0.2), "recursive"), Box.test(y, 3, "Ljung-Box"),
         arima.sim(list(ar = c(0.5, i %% 30 / 100), ma = 0.3), 20, innov = ys[1:20, i], start.innov = rep(ys[, i], 5)))
  })
})

test_that("multivariate draws have their moments", {
  sigma <- matrix(c(2, 1, 3, 1, 1, 2, 3, 2, 5), 3) # Singular.
  draws <- cl_sapply(1:1e5,
                     function(i) c(mvrnorm(1, 1:3, sigma), rmvnorm(1, 1:3, sigma), rWishart(1, 4, sigma[1:2, 1:2])))
  expect_equal(rowMeans(draws), c(1:3, 1:3, 4 * sigma[1:2, 1:2]), tolerance = 0.01)
  expect_equal(cov(t(draws[1:6, ])), diag(2) %x% sigma, tolerance = 0.03)
  exact <- cl_sapply(1:2, function(i) cov(mvrnorm(9, 1:3, sigma, empirical = TRUE)))
  expect_equal(exact[, 2], c(sigma))
})

test_that("boot.ci() gives boot's intervals for the same resamples", {
  y <- ys[1:12, 1]
  mean_of <- function(data, rows) c(mean(data[rows]), rows)
  found <- cl_lapply(1:3, function(i) {
    resamples <- boot(y, mean_of, 99)
    list(t = resamples$t, intervals = boot.ci(resamples, 0.8, c("norm", "basic", "perc", "bca"),
                                              1)[c("normal", "basic", "percent", "bca")])
  })
  for (each in found) {
    resamples <- boot(y, mean_of, 99)
    resamples$t <- each$t
    expected <- boot.ci(resamples, 0.8, c("norm", "basic", "perc", "bca"), 1, L = y - mean(y))
    expect_equal(each$intervals, expected[names(each$intervals)], tolerance = 1e-9)
  }
})

test_that("boot() has strata and a parametric form, and boot.ci() studentized intervals", {
  d <- data.frame(y = ys[1:20, 1], g = rep(c("b", "a", "c"), c(9, 10, 1)))
  studentized <- function(i) {
    resamples <- boot(d, function(d, rows) c(mean(d$y[rows]), var(d$y[rows]) / 20), 99, strata = factor(d$g))
    boot.ci(resamples, 0.8, "stud")$student
  }
  parametric <- function(i) boot(d$y, mean, 9, "parametric", ran.gen = function(y, rate) rexp(20, rate), mle = i)$t
  for (FUN in c(studentized, parametric)) expect_equal(cl_lapply(1:2, FUN)[[2]], cl_replay(2), tolerance = 1e-9)
})

test_that("ar() has Burg's method and least squares, and predicts", {
  expect_same_outcomes(function(i) {
    x <- ts(ys[, i] + c(0, ys[-40, i]), 2000, frequency = 4)
    burg <- ar(x, order.max = 4, method = "burg")
    ols <- ar(x, FALSE, 2, "ols")
    list(burg[c("ar", "var.pred", "aic")], ols[c("ar", "var.pred", "x.intercept")], ols$asy.se.coef$ar,
         as.numeric(predict(ols, x, 3)$pred), predict(ar(x, FALSE, 2), x, 3), na.omit(ols$resid))
  })
})
