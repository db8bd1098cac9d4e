#' @keywords internal
#' @useDynLib clstats, .registration = TRUE, .fixes = "C_"
"_PACKAGE"

# What the package remembers between calls.
the <- new.env(parent = emptyenv())
