# A slow build would otherwise bring up a progress bar.
withr::local_options(cli.progress_show_after = Inf, .local_envir = testthat::teardown_env())
