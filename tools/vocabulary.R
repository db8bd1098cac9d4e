# Rewrites the lists in docs/vocabulary.md from the installed package's builtins and prelude.
# With --check it changes nothing, and fails if they are out of date.

page <- "docs/vocabulary.md"

# The families in src/rlang, and the files of the prelude, under each heading.
headings <- list(
  "Language" = c("language", "functions", "basics"),
  "Conditions" = "conditions",
  "Classes and attributes" = "objects",
  "Text" = c("text", "strings"),
  "Skipped" = "output",
  "Operators and subscripts" = c("arithmetic", "extraction", "replacement"),
  "Making and asking" = c("construction", "combination", "attributes", "vectors"),
  "Lists" = c("lists", "dynamic_lists", "formulas"),
  "Data frames" = c("data_frames", "frame_assignment", "frame_building", "frame_binding", "frame_verbs", "merge"),
  "Factors, tables and groups" = c("factors", "tables", "groups", "by_group"),
  "Dates and series" = "times",
  "The tidyverse" = c("quoting", "tidy"),
  "Elementwise" = "math",
  "Summaries" = c("summaries", "margins", "covariance", "descriptions"),
  "Order and sets" = c("order", "sets"),
  "Matrices and arrays" = c("matrices", "arrays", "factorizations", "linear_algebra", "qr", "spectra"),
  "Nested loops" = c("apply", "loops"),
  "Distributions and sampling" = c("distributions", "random", "sampling"),
  "Tests" = "htests",
  "Numerical methods" = c("numerics", "gradient"),
  "Fits" = c("fits", "least_squares"),
  "gpuMagic" = "references"
)

# Each row is a family, a name and its formal arguments.
prelude_rows <- function(file) {
  definitions <- new.env()
  sys.source(file, definitions)
  folder <- basename(dirname(file))
  family <- if (folder != "prelude") folder else tools::file_path_sans_ext(basename(file))
  lapply(lsf.str(definitions, all.names = TRUE), function(name) c(family, name, names(formals(definitions[[name]]))))
}

prelude_files <- list.files(system.file("prelude", package = "clstats"), full.names = TRUE, recursive = TRUE)
rows <- c(.Call(clstats:::C_builtin_table), do.call(c, lapply(prelude_files, prelude_rows)))
families <- vapply(rows, `[[`, "", 1)
names(rows) <- vapply(rows, `[[`, "", 2)

unplaced <- setdiff(families, c(unlist(headings), "serialization"))
if (length(unplaced) > 0) stop("add these to `headings` in tools/vocabulary.R: ", toString(unplaced))

generics <- sub(
  "\\.(list|factor|data\\.frame|picked|dynamic|object|text|record|subRef|htest|complex)$", "", names(rows)
)
is_method <- (generics != names(rows) & generics %in% names(rows)) |
  grepl("(?<!as|is|prop|margin)\\.(table|pieces|mask|tbl_df|grouped_df|AsIs|summaryDefault)$", names(rows), perl = TRUE)
is_listed <- !is_method & (!startsWith(names(rows), ".") | vapply(names(rows), exists, NA))

signature <- function(row) {
  name <- sub("\\.(formula|condition)$", "", row[[2]])
  has_arguments <- length(row) > 2 && make.names(sub(".+::", "", name)) == sub(".+::", "", name)
  paste0("`", name, if (has_arguments) paste0("(", paste(row[-(1:2)], collapse = ",#"), ")"), "`")
}

section <- function(heading) {
  members <- rows[is_listed & families %in% headings[[heading]]]
  signatures <- vapply(members[order(tolower(names(members)), names(members), method = "radix")], signature, "")
  c("", paste("##", heading), "", gsub("#", " ", strwrap(toString(signatures), 120)))
}

old <- readLines(page)
marks <- grep("^<!--", old)
new <- c(old[seq_len(marks[1])], unlist(lapply(names(headings), section)), "", old[marks[2]:length(old)])
if (!"--check" %in% commandArgs(TRUE)) {
  writeLines(new, page)
} else if (!identical(new, old)) {
  stop(page, " is out of date; run ./dev doc", call. = FALSE)
}
