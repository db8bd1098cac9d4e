skip_without_device()

sets <- list(a = c(3L, 1L, 2L), b = c(0.5, NA), c = NULL, d = TRUE, e = c(x = 4, y = 9))

test_that("X may be a list of vectors, each with its own type and attributes", {
  expect_like_sapply(sets, function(x) x)
  expect_like_sapply(sets, function(x) c(length(x), is.integer(x), is.null(x), sum(x, na.rm = TRUE)))
  matrices <- list(matrix(1:6, 2, dimnames = list(c("r", "s"), NULL)), diag(3), array(1:8, c(2, 2, 2)))
  expect_like_sapply(matrices, function(m) m * 2L)
})

test_that("X may be a list of records, a split data frame, a data frame or a factor", {
  settings <- list(list(n = 3L, p = c(0.1, 0.2), name = "a"), list(n = 5L, p = 0.7, name = "b"))
  expect_like_sapply(settings, function(s) sum(dbinom(1, s$n, s$p)) + (s$name == "b"))
  expect_like_sapply(split(iris, iris$Species), function(d) {
    c(nrow(d), mean(d$Sepal.Length[d$Species != "setosa"]), d[2, "Petal.Width"], as.integer(d$Species[1]))
  })
  expect_like_sapply(airquality, function(column) c(mean(column, na.rm = TRUE), is.integer(column)))
  expect_like_sapply(factor(c("b", NA, "a")), function(g) c(as.integer(g), g == "a", nlevels(g)))
})

test_that("a list is indexed while running", {
  groups <- unname(split(mtcars$mpg, mtcars$carb))
  expect_like_sapply(1:6, function(i) {
    total <- 0
    for (group in groups) total <- total + max(group)
    picked <- groups[c(i, 1, i)]
    c(
      mean(groups[[i]]), total, lengths(groups)[i], sapply(groups, sum), length(picked), sum(unlist(picked)),
      picked[[3]][1], Reduce(`+`, lapply(groups, length)), list(1, 2:3, 4)[[i %% 3 + 1]][1]
    )
  })
  expect_like_sapply(c("Petal.Width", "Sepal.Length"), function(name) mean(iris[[name]]))
  expect_fails_like_sapply(5:8, function(i) sum(groups[[i]]))
  expect_like_sapply(4:5, function(k) c(length(iris[[k]]), is.factor(iris[[k]])))
})

test_that("lists are made, changed and joined", {
  expect_like_sapply(1:3, function(i) {
    s <- list(a = i, b = c(1, 2))
    s$c <- list(u = i * 2, v = 3)
    s$a <- NULL
    s[["b"]][2] <- i
    slots <- vector("list", 3)
    for (k in 1:3) slots[[k]] <- seq_len(k)
    grown <- NULL
    grown$first <- 7
    each <- lapply(seq_len(i), function(k) rep(k, k))
    c(
      unlist(s), unlist(c(s["b"], z = 5)), length(s), lengths(slots), sapply(s[-2], sum), grown$fi, unlist(each)[i],
      each[[i]][1], do.call(sum, slots), sapply(list(sin, cos), function(f) f(i)), is.list(s), is.vector(s),
      identical(s, s), identical(slots[[2]], c(1, 2)), identical(1:2, c(1L, i)), as.numeric(list(i, 2))
    )
  })
})

test_that("a function may return a list", {
  summary <- function(i) list(n = i, values = seq_len(i) / 2, inner = list(m = diag(i), none = NULL))
  expect_like_sapply(c(a = 1, b = 2, c = 3), summary)
  expect_identical(cl_lapply(1:3, summary), lapply(1:3, summary))
  expect_like_sapply(1:2, function(i) list(i))
})

test_that("factors are compared, matched and used as subscripts", {
  group <- PlantGrowth$group
  weight <- PlantGrowth$weight
  expect_like_sapply(levels(group), function(level) {
    shifted <- rev(group)[-1]
    seen <- 0
    for (g in unique(group)) seen <- seen + (g == level)
    c(
      mean(weight[group == level]), sum(level != shifted), sum(group %in% c(level, "ctrl")), tabulate(shifted), seen,
      c(10, 20, 30)[group][15], match(level, levels(group)), sum(group == rev(group)), is.numeric(group),
      is.factor(group), order(shifted)[1], sapply(levels(group), function(g) sum(group == g))
    )
  })
  expect_refused(function(i) sum(group + i), "a factor")
  expect_like_sapply(1:2, function(i) group[i])
})

test_that("data frames are indexed by row and column", {
  wanted <- c("hp", "wt")
  expect_like_sapply(1:4, function(i) {
    rest <- mtcars[-i, ]
    heavy <- rest[rest$wt > 3, wanted]
    rest$ratio <- rest$hp / rest$wt
    c(
      dim(heavy), mean(heavy$hp), mtcars[i, "mpg"], mtcars[[i]][2], mtcars[3, i], unlist(mtcars[i, 1:2]),
      max(rest$ratio), as.numeric(mtcars[i, wanted]), sum(as.matrix(heavy)), mtcars["Valiant", "hp"],
      with(rest, sum(mpg * i)), colMeans(iris[seq_len(i + 1), -5]), sapply(heavy, max),
      is.data.frame(heavy), is.null(rest$none)
    )
  })
  expect_like_sapply(2:3, function(i) t(mtcars[i, 1:3]), simplify = FALSE)
  expect_like_sapply(1:2, function(i) cars[i, ])
})

test_that("coef(lm()) takes numeric terms, and leaves out incomplete rows", {
  design <- as.matrix(mtcars[c("wt", "hp")])
  ozone <- function(i) coef(lm(Ozone ~ Solar.R + log(Wind) + I(Temp^2), airquality[-i, ]))
  expect_like_sapply(1:3, ozone, tolerance = 1e-10)
  others <- function(i) c(coef(lm(mtcars$mpg * i ~ design - 1)), coef(lm(dist ~ ., cars)))
  expect_like_sapply(1:2, others, tolerance = 1e-10)
  expect_refused(function(i) lm(dist * i ~ speed, cars)$call, "not computed")
})

test_that("an inner sapply() gives a list when its results' lengths differ", {
  expect_like_sapply(1:4, function(n) unlist(sapply(1:n, seq_len)))
  expect_like_sapply(2:4, function(n) sapply(1:n, function(k) rep(n, k))[[2]])
  expect_like_sapply(1:3, function(n) sapply(1:2, function(k) k * seq_len(n + k - k)), simplify = FALSE)
  y <- c(a = 2, b = 5, c = 3, d = 8, e = 1)
  expect_like_sapply(1:2, function(n) {
    c(lengths(sapply(2:3, function(k) y[1:k])), sapply(1:3, function(k) y[k:(k + n)]))
  })
  expect_like_sapply(1:3, function(n) is.list(sapply(1:n, seq_len)))
})

test_that("ordered factors have less and greater", {
  dose <- factor(c("low", "high", NA, "mid"), c("low", "mid", "high"), ordered = TRUE)
  expect_like_sapply(1:4, function(i) c(dose > "low", "mid" >= dose, dose[i] < dose, is.ordered(dose[i])))
  dose <- factor(dose, ordered = FALSE)
  expect_refused(function(i) dose[i] < "mid", "only an ordered factor")
})

test_that("one lowering serves lists of other lengths and contents, and notices another form", {
  describe <- function(v) c(length(v), sum(v), is.integer(v), NCOL(v), length(names(v)))
  lists <- list(
    list(c(1, 2), c(3, 4, 5)), list(c(7, 8, 9), 1:2 / 2, c(0, 6)), list(c(1, 2), c(3, 4)), list(1:3 / 2, 4:6 / 2),
    list(2, 3), list(1:2, c(0.5, NA, 2), TRUE), list(c(1, 2), diag(2)), list(c(1, 2), c(a = 3, b = 4, c = 5)),
    list(numeric(), 1)
  )
  for (each in lists) expect_like_sapply(each, describe)
  for (parts in list(list(1, 2:3), list(1, 2:3, 4), list(1, 2:3))) {
    expect_like_sapply(1:2, function(i) unlist(parts) * i)
  }
  for (second in list(2, "b")) {
    records <- list(list(a = 1, b = 1), list(a = 2, b = second))
    expect_like_sapply(records, function(record) record$a)
  }
  expect_like_sapply(records, function(record) record$b)
})
