# Times six distribution functions through cl_eval(), on data that is already on the device, beside base R, and beside
# CuPy where it is installed.   Rscript bench/distributions.R [VALUES]
here <- dirname(sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
size <- as.numeric(c(commandArgs(TRUE), 1e7)[1])

cupy <- NULL
if (system2("python3", c("-c", shQuote("import cupy")), stdout = FALSE, stderr = FALSE) == 0) {
  cupy <- read.csv(text = system2("python3", c(shQuote(file.path(here, "cupy_peer.py")), size), stdout = TRUE))
}

set.seed(1)
inputs <- list(
  z = rnorm(size), x = runif(size, 0, 30), p = runif(size), a = runif(size, 0.5, 20), b = runif(size, 0.5, 20)
)
on_device <- list2env(lapply(inputs, clstats::cl_array))
slice <- lapply(inputs, head, 1e6)
calls <- expression(pnorm(z), qnorm(p), pgamma(x, a), qgamma(p, a), pbeta(p, a, b), qbeta(p, a, b))

seconds_of <- function(call, data) {
  start <- Sys.time()
  eval(call, data)
  as.numeric(Sys.time() - start, units = "secs")
}

measure <- function(call) {
  time_call <- function() {
    c(seconds_of(bquote(clstats::cl_eval(.(call))), on_device), clstats::cl_last_run()$seconds[["run"]])
  }
  # The first calls fill the buffer pool, which CuPy's calls find full too.
  first <- replicate(8, time_call())[1, 1]
  gc()
  runs <- replicate(8, time_call())
  data.frame(
    name = as.character(call[[1]]), first_call_s = first,
    call_ns = median(runs[1, -1]) / size * 1e9, launches_ns = median(runs[2, -1]) / size * 1e9,
    base_r_ns = seconds_of(call, slice) / length(slice$z) * 1e9
  )
}

results <- do.call(rbind, lapply(calls, measure))
if (!is.null(cupy)) results$cupy_ns <- cupy$seconds / size * 1e9
cat("Per value, for", format(size), "values on", clstats::cl_last_run()$device, "\n")
print(results, digits = 3, row.names = FALSE)
