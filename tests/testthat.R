library(testthat)
library(clstats)

test_check("clstats")
