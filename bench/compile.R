# Times the compiler alone, from R to OpenCL C, on functions that grow in one way. Each is also tried at half the size,
# so a ratio near 2 means linear growth.
#
# Usage: Rscript bench/compile.R

block <- function(...) as.call(c(as.name("{"), ...))
loop_around <- function(body, depth) call("for", as.name(paste0("k", depth)), quote(seq_len(i)), body)
combined <- function(n, make) as.call(c(quote(c), lapply(seq_len(n), make)))

programs <- list(
  statements = list(size = 1000, make = function(n) {
    block(quote(x <- runif(2000) * i), lapply(seq_len(n), function(k) bquote(x[.(k)] <- sum(x))), quote(x[i]))
  }),
  nested_loops = list(size = 16, make = function(n) {
    block(quote(total <- 0L), Reduce(loop_around, seq_len(n), quote(total <- total / 2 + i)), quote(total))
  }),
  switch_arms = list(size = 800, make = function(n) {
    as.call(c(quote(switch), quote(i), lapply(seq_len(n), function(k) bquote(sin(i * .(k)) + .(k)))))
  }),
  lm_calls = list(size = 15, make = function(n) {
    combined(n, function(k) bquote(coef(lm(mpg * i ~ wt + I(hp^.(k / 8)), mtcars))[[2]]))
  }),
  lm_summaries = list(size = 15, make = function(n) {
    combined(n, function(k) bquote(summary(lm(mpg ~ wt + I(hp^.(k / 8)), mtcars[-i, ]))$coefficients[2, 4]))
  })
)

measure <- function(code) {
  fun <- as.function(c(alist(i = ), code), globalenv()) # nolint: spaces_inside_linter.
  seconds <- system.time(plan <- clstats::cl_explain(1:3, fun))[["elapsed"]]
  c(seconds = seconds, kilobytes = sum(nchar(vapply(plan$stages, `[[`, "", "source"))) / 1024)
}

invisible(measure(quote(i)))
rows <- lapply(programs, function(program) {
  half <- measure(program$make(program$size %/% 2))
  whole <- measure(program$make(program$size))
  c(size = program$size, whole, time_ratio = whole[[1]] / half[[1]], code_ratio = whole[[2]] / half[[2]])
})
print(round(do.call(rbind, rows), 2))
