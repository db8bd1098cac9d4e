# The benchmark's own functions, on a few elements. They are at hand only in the source tree.
workloads_file <- test_path("..", "..", "bench", "workloads.R")
skip_if_not(file.exists(workloads_file))
skip_without_device()
workloads <- source(workloads_file, local = new.env())$value

for (name in c("l1_grid", "logit_loglik", "top_k", "matmul_columns", "kde_cv")) {
  test_that(paste(name, "matches sapply()"), {
    set.seed(1)
    workload <- workloads[[name]]()
    if (name == "kde_cv") workload$args$x <- head(workload$args$x, 300)
    do.call(expect_like_sapply, c(list(tail(workload$X, 20), workload$FUN), workload$args, tolerance = 1e-11))
  })
}

for (name in c("boot_median", "perm_test", "asian_option", "welch_power", "metropolis")) {
  test_that(paste(name, "matches sapply() in distribution"), {
    set.seed(1)
    workload <- workloads[[name]]()
    if (name == "metropolis") workload$args$steps <- 30
    run <- function(apply) signif(do.call(apply, c(list(1:3000, workload$FUN), workload$args)), 10)
    expect_gt(suppressWarnings(ks.test(run(cl_sapply), run(sapply))$p.value), 1e-3)
  })
}
