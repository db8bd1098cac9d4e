test_that("other lengths and values build nothing", {
  skip_without_device()
  f <- function(i, x, m, k) sum(abs(x - m %*% m[i, ])) + median(x[1:k])
  run <- function(rows, columns, k) {
    expect_like_sapply(seq_len(rows - 1), f, x = runif(rows), m = matrix(runif(rows * columns), rows), k = k)
  }
  run(10, 3, 4)
  run(200, 12, 9)
  expect_identical(cl_last_run()$compiled, 0L)
})

test_that("a new process finds its program in the disk cache", {
  skip_without_device()
  cache <- c(CLSTATS_CACHE_DIR = withr::local_tempdir())
  job <- function(n) bquote(cat(sum(cl_sapply(seq_len(.(n)), function(i) i^2)), cl_last_run()$compiled))
  expect_identical(run_in_new_process(job(3), cache), "14 1")
  expect_identical(run_in_new_process(job(4), cache), "30 0")
})

test_that("loading the package touches no driver", {
  skip_if_not(file.exists("/proc/self/maps"))
  expect_identical(run_in_new_process(quote(cat(any(grepl("OpenCL|pocl", readLines("/proc/self/maps")))))), "FALSE")
})

test_that("with no usable device the call runs in R, and says so once", {
  output <- run_in_new_process(
    quote(cat(cl_sapply(1:2, function(i) i * 2), cl_replicate(1, 5), cl_last_run()$device, nrow(cl_devices()))),
    c(OCL_ICD_VENDORS = withr::local_tempdir(), OCL_ICD_FILENAMES = NA, CLSTATS_DEVICE = "")
  )
  expect_length(output, 2)
  expect_match(output[1], "clstats is running in base R")
  expect_identical(output[2], "2 4 5 host 0")
})

test_that("a call's device comes before the session's, and that before the environment's", {
  skip_without_device()
  name <- with(cl_devices(), name[usable][1])
  device_of <- function(...) {
    cl_sapply(1:2, sqrt, ...)
    cl_last_run()$device
  }
  withr::local_envvar(CLSTATS_DEVICE = "host")
  expect_identical(device_of(), "host")
  previous <- cl_use_device(name)
  withr::defer(cl_use_device(previous))
  expect_identical(device_of(), name)
  expect_identical(device_of(.device = "host"), "host")
  expect_error(cl_use_device("no such device"), name, fixed = TRUE)
  expect_identical(device_of(), name)
})

test_that("a long job runs in several launches, and reports its stages", {
  skip_without_device()
  count <- 1e7
  expect_identical(cl_sapply(seq_len(count), function(i) i %% 7L), seq_len(count) %% 7L)
  expect_gt(cl_last_run()$launches, 1)
  expect_named(cl_last_run()$seconds, c("compile", "build", "upload", "run", "download"))
})

test_that("Ctrl-C stops a long job and an endless loop, after showing progress, and the device still works", {
  skip_without_device()
  skip_on_os("windows")
  output <- run_in_new_process(quote({
    options(cli.progress_show_after = 0, cli.progress_handlers_only = "logger")
    interrupted <- function(job) {
      system(paste("(sleep 3; kill -INT", Sys.getpid(), ")"), wait = FALSE)
      tryCatch(is.null(job), interrupt = function(condition) TRUE)
    }
    long <- function(i, n) sum(sin(i + seq_len(n) / n))
    endless <- function(i) {
      while (i > 0) i <- i + 0.5
      i
    }
    # Built beforehand, so that the signal finds them running.
    c(cl_sapply(1:2, long, n = 2), cl_sapply(-1:0, endless))
    stopped <- c(interrupted(cl_sapply(1:1e7, long, n = 1e7)), interrupted(cl_sapply(1:4, endless)))
    writeLines(toString(c(stopped, cl_sapply(-1:0, endless))))
  }))
  expect_identical(output[length(output)], "1, 1, -1, 0")
  expect_match(output, "/1000 updated", all = FALSE)
})

test_that("one long result among many short ones takes only its own room", {
  skip_without_device()
  sizes <- c(rep(1:2, 2e4), 2e6, 3, 0)
  expect_identical(cl_sapply(sizes, seq_len), sapply(sizes, seq_len))
})

test_that("a filter's room is what it turns out to need, when room for all it could keep would cost workers", {
  skip_without_device()
  group <- rep_len(1:1000, 2e6)
  group[1:3e5] <- 7L
  expect_like_sapply(c(1:3, 7L), function(g) median(which(group == g) / 2))
  expect_gte(cl_last_run()$device_bytes, 4 * length(group))
})

# Its code doubles at each level, and a function that is passed a closure cannot be a subroutine.
doubling_function <- quote(local({
  level_0 <- function(x, f) f(x)
  for (k in 1:40) {
    below <- as.name(paste0("level_", k - 1))
    body <- bquote(.(below)(x, function(z) f(z) + 1) * .(below)(sin(x), function(z) f(z) * 2))
    assign(paste0("level_", k), as.function(c(formals(level_0), body)))
  }
  function(i) level_40(i, cos)
}))

test_that("a function that is too large is refused, with the limit", {
  expect_error(cl_explain(1:2, eval(doubling_function)), "too large to compile", class = "clstats_unsupported")
})

test_that("Ctrl-C stops the compiler", {
  skip_on_os("windows")
  output <- run_in_new_process(bquote({
    # The compiler's first look at this variable sends the signal.
    delayedAssign("start", tools::pskill(Sys.getpid(), tools::SIGINT))
    large <- eval(str2lang(.(deparse1(doubling_function, "\n"))))
    cat(tryCatch(cl_explain(1:2, function(i) if (start) large(i)), interrupt = function(condition) "stopped"))
    cat("", length(cl_explain(1:2, sqrt)$stages))
  }))
  expect_identical(output, "stopped 1")
})

test_that("speculations that fail in the first elements cost no launch", {
  skip_without_device()
  x <- c(3, 1, 4, 1, 5)
  # Each subscript is 0 or negative for some element, by way of one kind of node.
  subscripts <- function(i) {
    total <- 0
    while (total < i) total <- total + 2
    y <- x
    y[i] <- 9
    list(x[total - 4], x[cumsum(y)[2] - 10], x[order(-y)[1] - 3], x[median(y) - 4], x[sum(y[y > 3]) - 18],
         x[tryCatch(if (i > 2) stop("no") else 1, error = function(e) -1)], x[qnorm(i / 6) * 9])
  }
  expect_like_sapply(1:5, subscripts)
  expect_identical(cl_last_run()$launches, 1L)

  set.seed(1)
  drawn <- cl_lapply(1:30, function(i) list(x[rpois(1, 1)], x[sample(3)[1] - 2], x[sample(3, 1) - 2], x[rnorm(1) + 1]))
  expect_identical(cl_last_run()$launches, 1L)
  expect_identical(as.character(replay_differences(drawn)), character())
})
