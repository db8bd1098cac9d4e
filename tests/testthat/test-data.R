skip_without_device()
for (package in c("dplyr", "tidyr", "tibble", "purrr", "data.table")) skip_if_not_installed(package)

# Awkward samples fail speculations, and each of those costs a build. So the quick run leaves building to Oclgrind,
# which is quick at it, and takes every sixth call.
if (nzchar(Sys.getenv("CLSTATS_TEST_LONG"))) {
  for (topic in names(data_calls)) {
    test_that(paste("the functions for", topic, "are R's on ordinary, empty, missing and tied data"), {
      for (call in data_calls[[topic]]) expect_null(c(data_differences(list(call)), data_differences(list(call), TRUE)))
    })
  }
}

test_that("a share of the functions for data are R's on ordinary, empty, missing and tied data", {
  skip_if(!nzchar(Sys.which("oclgrind")), "Oclgrind is not installed")
  output <- run_in_new_process(
    bquote({
      for (helper in .(normalizePath(test_path(c("helper-compare.R", "helper-data.R"))))) source(helper)
      calls <- unlist(data_calls)
      for (k in seq(1, length(calls), 6)) writeLines(as.character(data_differences(calls[k], k %% 4 == 1)))
      writeLines(cl_last_run()$device)
    }),
    env = c(CLSTATS_DEVICE = "oclgrind"), through = c("oclgrind", "--build-options", "-cl-opt-disable")
  )
  expect_identical(output, "Oclgrind Simulator")
})

test_that("results of any class and size can be bound as they can after lapply()", {
  cars <- tibble::as_tibble(mtcars)
  expect_like_sapply(1:3, simplify = FALSE, function(i) {
    if (i == 2) NULL else data.frame(i = i, mpg = cars$mpg[seq_len(i)], label = paste0("n", i), arm = gl(2, 1, i))
  })
})

test_that("the pieces of a data frame keep their attributes, and share their code", {
  pieces <- split(structure(mtcars[1:2], source = "tests"), rep(1:16, 2))
  bound <- function(i) do.call(rbind, pieces[c(i, 2 * i, i)])
  expect_like_sapply(1:3, bound, simplify = FALSE)
  expect_lt(count_matches("= input", cl_explain(1:3, function(i) sum(bound(i)$mpg))$stages[[1]]$ir), 16)
  attr(pieces[[2]], "source") <- "elsewhere"
  expect_like_sapply(1:3, function(i) attr(pieces[[i]], "source"))
})

test_that("a wide or long data frame is only its columns", {
  wide <- as.data.frame(matrix(as.double(1:4000), 4))
  expect_like_sapply(1:3, function(i) {
    part <- wide[-i, ]
    c(dim(part), sum(part$V1000), sum(part[[i]]), nrow(dplyr::filter(part, V7 > 26)))
  })
  reads <- function(f) count_matches("= input", cl_explain(1:3, f)$stages[[1]]$ir)
  expect_identical(reads(function(i) sum(transform(wide[-i, ], z = 1)$V2)), reads(function(i) sum(wide$V2[-i])))
})

test_that("many groups of unequal size are sorted once", {
  set.seed(1)
  d <- data.frame(id = paste0("p", sample(500, 120000, replace = TRUE, prob = 1:500)), y = rnorm(120000))
  expect_like_sapply(1:2, function(i) tapply(d$y * i, d$id, mean), tolerance = 1e-10)
})

test_that("a data.table gives its rows and columns, and its other forms are refused", {
  cars <- data.table::as.data.table(mtcars)
  in_script <- function(f) `environment<-`(f, list2env(list(cars = cars), parent = globalenv()))
  parts <- function(i) c(dim(cars), cars$mpg[i], cars[cyl > 2 * i + 3, mpg][1], sum(cars[i, 1:2][[2]]))
  expect_like_sapply(1:2, in_script(parts))
  expect_refused(in_script(function(i) cars[, mean(mpg) * i]), "only constants or a column")
  expect_refused(in_script(function(i) cars[i]), "cannot be returned", simplify = FALSE)
  expect_refused(function(i) nrow(cars[i]), "what the package imports")
})

test_that("strings are ordered in the session's locale", {
  words <- c("b", "A", "a", "B", "_c")
  in_order <- function(i) c(order(words[-i]), as.integer(factor(words[-i])))
  expect_like_sapply(1:2, in_order)
  skip_if_not(capabilities("ICU"))
  withr::local_collate("C.UTF-8")
  icuSetCollate(locale = "en_US")
  withr::defer(icuSetCollate(locale = "default"))
  expect_identical(sort(c("B", "a")), c("a", "B"))
  expect_like_sapply(1:2, in_order)
})

test_that("strings that are spelled after the run are never mistaken for others", {
  x <- c(0.5, 1.25, 4)
  expect_refused(function(i) levels(cut(x * i, 2))[1] == "(0.496,2.25]", "spelled from computed values")
  expect_refused(function(i) sort(paste0("v", x * i)), "can only be returned")
})

test_that("a fit takes a factor whose levels are spelled after the run", {
  expect_like_sapply(1:2, tolerance = 1e-9, function(i) {
    strata <- cut(mtcars$hp * i, 3)
    fit <- lm(mpg ~ wt + strata, mtcars)
    c(coef(fit)["wt"], coef(fit))
  })
})

test_that("a name stands for a tidy verb only if it resolves to that package's function", {
  filter <- function(x, limit) x[x > limit]
  expect_like_sapply(1:2, function(i) filter(1:4, i), simplify = FALSE)
  expect_refused(function(i) dplyr::mutate(mtcars, y = mpg * i, .keep = "used")$y, "`.keep` is not supported")
  expect_refused(function(i) dplyr::filter(mtcars, !!i > cyl)$cyl, "needs brackets")
})

test_that("the prelude reads no variable that it lacks", {
  skip_if_not_installed("codetools")
  defined <- c(names(prelude()), vapply(.Call(C_builtin_table), `[[`, "", 2), names(baseenv()), ".Generic")
  read <- eapply(prelude(), all.names = TRUE, function(f) {
    if (is.function(f)) suppressWarnings(codetools::findGlobals(f, merge = FALSE)$variables)
  })
  expect_identical(setdiff(unlist(read), defined), character())
})

test_that("the prelude defines each name once", {
  files <- list.files(system.file("prelude", package = "clstats"), full.names = TRUE, recursive = TRUE)
  defined <- unlist(lapply(files, function(file) vapply(parse(file), function(line) as.character(line[[2]]), "")))
  expect_identical(defined[duplicated(defined)], character())
})

test_that("columns stay known where a loop has replaced one of R's data frames", {
  skip_without_device()
  d <- data.frame(x = c(1, NA, 3), k = 3:1)
  expect_like_sapply(1:2, simplify = FALSE, function(n) {
    for (j in seq_len(n - 1)) d <- na.omit(cbind(d[-2], k = d$k * j)[names(d)])
    with(d, x * k)
  })
})

test_that("a data frame's own attributes last as long as under dplyr", {
  skip_if_not_installed("dplyr")
  expect_like_sapply(1:2, function(i) {
    d <- structure(data.frame(g = c(1, 1, 2), x = 1:3 * i), unit = "cm")
    c(attr(dplyr::count(d, g), "unit"), attr(dplyr::group_by(d, g), "unit"), attr(dplyr::as_tibble(d), "unit"))
  })
})
