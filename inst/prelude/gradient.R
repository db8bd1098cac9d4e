cl_gradient <- function(f, value = FALSE, .device = NULL) {
  f <- match.fun(f)
  force(value)
  function(...) .gradient(f, value)
}
