usage <- "Times cl_sapply() beside sapply(), and beside JAX where it is installed, and checks its results.

Usage: Rscript bench/run.R [OPTION...] [SET or WORKLOAD...]

The sets are workloads, models and shapes; by default all three run.

  --fraction F   use only the first F of each X, for a CPU device; leaves out JAX but for the models
  --times K      repeat each X K times, to see how time grows; leaves out JAX
  --cpp          also time plain C++ loops, on as many threads as the device has compute units
  --stages       print the milliseconds of each stage of the last call
  --memory       also give a call's device memory, and how far it raised the process's (on Linux)
  --no-base      leave out sapply(), and so the checks
  --no-jax       leave out JAX
"

here <- dirname(sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
source(file.path(here, "sets.R"))
options(cli.progress_show_after = Inf)

parse_arguments <- function(arguments) {
  if ("--help" %in% arguments) {
    cat(usage)
    quit()
  }
  number_after <- function(flag, most) {
    at <- match(flag, arguments)
    if (is.na(at)) return(1)
    number <- suppressWarnings(as.numeric(arguments[at + 1]))
    if (!isTRUE(number > 0 && number <= most)) stop(flag, " takes a number in (0, ", most, "].", call. = FALSE)
    arguments <<- arguments[-c(at, at + 1)]
    number
  }
  fraction <- number_after("--fraction", 1)
  times <- number_after("--times", 100)
  chosen <- setdiff(arguments, c("--stages", "--memory", "--cpp", "--no-base", "--no-jax"))
  list(workloads = chosen_workloads(chosen), fraction = fraction, times = times,
       cpp = "--cpp" %in% arguments, stages = "--stages" %in% arguments, base = !"--no-base" %in% arguments,
       memory = "--memory" %in% arguments, jax = times == 1 && !"--no-jax" %in% arguments)
}

time_clstats <- function(workload) {
  seconds <- numeric(6)
  longest <- 0
  for (i in seq_along(seconds)) {
    run <- NULL
    gc()
    run <- timed(apply_with(clstats::cl_sapply, workload))
    if (clstats::cl_last_run()$device == "host") stop("cl_sapply() ran on the host, not on a device.", call. = FALSE)
    seconds[i] <- run$seconds
    if (i > 1) longest <- max(longest, clstats::cl_last_run()$longest_launch)
  }
  list(value = run$value, first = seconds[1], warm = median(seconds[-1]), longest = longest)
}

# In megabytes, for one more call.
measure_memory <- function(workload) {
  peak <- function() as.numeric(gsub("\\D", "", grep("^VmHWM", readLines("/proc/self/status"), value = TRUE))) / 1e3
  gc()
  cat(5, file = "/proc/self/clear_refs") # Resets the peak.
  before <- peak()
  result <- apply_with(clstats::cl_sapply, workload)
  list(data = as.numeric(object.size(c(list(workload$X, result), workload$args))) / 1e6, host = peak() - before,
       device = clstats::cl_last_run()$device_bytes / 1e6)
}

# Runs sapply() on evenly spread elements: at least `count`, and enough to take a second. Scales the time to all of X.
time_base <- function(workload, count) {
  total <- length(workload$X)
  repeat {
    slice <- round(seq(1, total, length.out = min(count, total)))
    run <- timed(apply_with(sapply, workload, workload$X[slice]))
    if (run$seconds >= 1 || count >= total) break
    count <- ceiling(count * min(10, 1.5 / run$seconds))
  }
  list(value = run$value, slice = slice, seconds = run$seconds * total / length(slice))
}

check_values <- function(value, base, total) {
  if (is.matrix(value) != is.matrix(base$value) || typeof(value) != typeof(base$value) ||
        length(value) != length(base$value) / length(base$slice) * total) {
    return(list(passed = FALSE, text = "wrong type or shape"))
  }
  actual <- if (is.matrix(value)) value[, base$slice] else value[base$slice]
  error <- max(abs(actual - base$value) / pmax(abs(base$value), .Machine$double.xmin))
  list(passed = isTRUE(error <= 1e-9), text = sprintf("error %.0e, n = %d", error, length(base$slice)))
}

check_distribution <- function(value, base, total) {
  if (!is.double(value) || length(value) != total || anyNA(value)) {
    return(list(passed = FALSE, text = "wrong type or length, or NA"))
  }
  # Rounding keeps equal outcomes tied whatever the order of their arithmetic. Ties make the test conservative.
  p <- suppressWarnings(ks.test(signif(value, 10), signif(base$value, 10), exact = FALSE)$p.value)
  list(passed = p > 1e-3, text = sprintf("KS p = %.2g, n = %d", p, length(base$slice)))
}

load_cpp <- function() {
  library <- tempfile(fileext = ".so")
  flags <- c("-std=c++20 -O2 -shared -fPIC -pthread -I", shQuote(R.home("include")), "-o", shQuote(library))
  if (system2("c++", c(flags, shQuote(file.path(here, "cpp_peer.cpp")))) != 0) stop("The C++ loops did not build.")
  dyn.load(library)
}

time_cpp <- function(name, workload, expected) {
  devices <- clstats::cl_devices()
  threads <- devices$compute_units[match(clstats::cl_last_run()$device, devices$name)]
  arguments <- lapply(workload$args, `+`, 0)
  x <- workload$X + 0
  width <- length(expected) / length(x)
  runs <- replicate(3, timed(.Call("run_workload", name, x, arguments, width, threads)), simplify = FALSE)
  if (!isTRUE(workload$random)) stopifnot(all.equal(runs[[1]]$value, as.double(expected)))
  median(vapply(runs, `[[`, 0, "seconds"))
}

measure <- function(name, settings) {
  message(name)
  workload <- make_workload(name)
  if (settings$fraction < 1) workload$X <- head(workload$X, max(2, ceiling(settings$fraction * length(workload$X))))
  if (settings$times > 1) workload$X <- rep(workload$X, settings$times)
  ours <- time_clstats(workload)
  if (settings$stages) print(round(1000 * clstats::cl_last_run()$seconds, 2))
  row <- data.frame(workload = name, first = ours$first, warm = ours$warm, longest = ours$longest,
                    base = NA, passed = TRUE, check = "")
  if (settings$memory) row[c("data", "host", "device")] <- measure_memory(workload)
  if (settings$cpp && name %in% names(sets$workloads)) row$cpp <- time_cpp(name, workload, ours$value)
  if (settings$base) {
    is_random <- isTRUE(workload$random)
    base <- time_base(workload, count = if (is_random && length(workload$X) >= 1e5) 300 else 2)
    check <- (if (is_random) check_distribution else check_values)(ours$value, base, length(workload$X))
    row[c("base", "passed", "check")] <- list(base$seconds, check$passed, check$text)
  }
  row
}

# One vector, and not an apply.
measure_sort <- function(settings) {
  x <- runif(1e7 * settings$fraction * settings$times)
  runs <- replicate(6, timed(clstats::cl_eval(sort(x))), simplify = FALSE)
  base <- timed(sort(x))
  if (!identical(runs[[1]]$value, base$value)) stop("Wrong results: cl_eval(sort(x))", call. = FALSE)
  seconds <- vapply(runs, `[[`, 0, "seconds")
  cat(sprintf("\ncl_eval(sort(x)) of %g values: first call %.2f s, warm %.1f ms, %.1fx sort()\n", length(x), seconds[1],
              1000 * median(seconds[-1]), base$seconds / median(seconds[-1])))
}

time_jax <- function(set, names, fraction) {
  script <- c(workloads = "jax_peer.py", models = "jax_models.py")[set]
  if (is.na(script) || (fraction < 1 && set != "models")) return(NULL)
  Sys.setenv(BENCH_FRACTION = fraction)
  if (system2("python3", c("-c", shQuote("import jax")), stdout = FALSE, stderr = FALSE) != 0) {
    message("JAX is left out, as python3 cannot import it.")
    return(NULL)
  }
  message("JAX")
  output <- system2("python3", c(shQuote(file.path(here, script)), names), stdout = TRUE)
  if (!is.null(attr(output, "status"))) stop("JAX failed. Leave it out with --no-jax.", call. = FALSE)
  read.csv(text = output)
}

print_table <- function(results, jax, settings) {
  digits <- function(x) trimws(formatC(signif(x, 3), digits = 3, format = "fg", big.mark = ","))
  with_mean <- function(x, unit = "") paste0(digits(c(x, exp(mean(log(x))))), unit)
  columns <- list(Workload = c(results$workload, "**Geometric mean**"), "First call s" = with_mean(results$first),
                  "Warm ms" = with_mean(1000 * results$warm), "Longest launch ms" = with_mean(1000 * results$longest))
  if (!is.null(jax)) {
    columns[["JAX first call s"]] <- with_mean(jax$first)
    columns[["JAX warm ms"]] <- with_mean(1000 * jax$warm)
    columns[["Against JAX"]] <- with_mean(jax$warm / results$warm, "x")
  }
  if (settings$memory) {
    columns[c("In and out MB", "Host MB", "Device MB")] <- lapply(results[c("data", "host", "device")], function(mb) {
      c(sprintf("%.0f", mb), "")
    })
  }
  if (!is.null(results$cpp)) {
    columns[["C++ ms"]] <- with_mean(1000 * results$cpp)
    columns[["Against C++"]] <- with_mean(results$cpp / results$warm, "x")
  }
  if (settings$base) {
    columns[["sapply s"]] <- with_mean(results$base)
    columns[["Against sapply"]] <- with_mean(results$base / results$warm, "x")
    columns[["Check"]] <- c(paste0(ifelse(results$passed, "", "**FAILED** "), results$check), "")
  }
  cat("\nclstats on ", clstats::cl_last_run()$device, if (!is.null(jax)) c("; JAX on ", jax$device[1]),
      if (settings$fraction < 1) c("; ", settings$fraction, " of each X"),
      if (settings$base) c("; R with ", extSoftVersion()[["BLAS"]]), "\n\n", sep = "")
  cells <- Map(function(heading, values) format(c(heading, "---", values)), names(columns), columns)
  writeLines(paste("|", do.call(paste, c(unname(cells), sep = " | ")), "|"))
}

settings <- parse_arguments(commandArgs(TRUE))
# JAX claims most of a GPU's memory, so it has come and gone before clstats opens the device.
chosen <- Filter(length, lapply(sets, function(set) intersect(names(set), settings$workloads)))
jax <- if (settings$jax) Map(time_jax, names(chosen), chosen, settings$fraction)
invisible(clstats::cl_sapply(1:2, identity))
if (settings$cpp) load_cpp()
failed <- character()
for (set in names(chosen)) {
  results <- do.call(rbind, lapply(chosen[[set]], measure, settings))
  print_table(results, jax[[set]], settings)
  failed <- c(failed, results$workload[!results$passed])
}
if (identical(chosen$shapes, names(sets$shapes))) measure_sort(settings)
if (length(failed) > 0) stop("Wrong results: ", toString(failed), call. = FALSE)
