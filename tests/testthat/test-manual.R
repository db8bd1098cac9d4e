root <- test_path("..", "..")
skip_if_not(dir.exists(file.path(root, "docs")), "the manual is not in the package")
skip_without_device()

pages <- withr::local_tempdir()
withr::local_envvar(R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep)) # for the examples' workers
withr::local_options(warn = 2)

printed_by <- function(script, variables) {
  trimws(which = "right", utils::capture.output(tryCatch(
    invisible(source(script, variables, print.eval = TRUE, keep.source = FALSE)),
    error = function(error) writeLines(paste("Error:", conditionMessage(error)))
  )))
}

test_that("every block of the manual is of a kind that is tested", {
  expect_equal(system2("sh", shQuote(c(file.path(root, "tools", "extract-examples.sh"), root, pages))), 0)
  expect_length(dir(file.path(pages, "README"), "\\.R$"), 1)
})

for (page in dir(pages)) {
  variables <- new.env(parent = globalenv())
  for (block in dir(file.path(pages, page), "\\.(R|cl)$")) {
    test_that(paste("the example", block, "of", page, "runs"), {
      withr::local_dir(file.path(pages, page))
      withr::local_pdf(NULL)
      shown <- sub("R$", "out", block)
      if (endsWith(block, ".cl")) {
        expect_s3_class(cl_kernel(block), "clstats_kernel")
      } else if (file.exists(shown)) {
        expect_identical(printed_by(block, variables), readLines(shown))
      } else {
        expect_error(utils::capture.output(source(block, variables, print.eval = TRUE)), NA)
      }
    })
  }
}

test_that("the manual's links lead to files and headings", {
  anchors <- function(page) {
    headings <- sub("^#+ ", "", grep("^#+ ", readLines(page), value = TRUE))
    chartr(" ", "-", gsub("[^a-z0-9 _-]", "", tolower(headings)))
  }
  for (page in c(file.path(root, "README.md"), dir(file.path(root, "docs"), "\\.md$", full.names = TRUE))) {
    text <- readLines(page)
    for (link in unlist(regmatches(text, gregexpr("(?<=\\]\\()[^): ]*[.#/][^): ]+(?=\\))", text, perl = TRUE)))) {
      parts <- strsplit(link, "#")[[1]]
      target <- if (nzchar(parts[1])) file.path(dirname(page), parts[1]) else page
      leads <- file.exists(target) && (length(parts) == 1 || parts[2] %in% anchors(target))
      expect(leads, paste(page, "has a broken link to", link))
    }
  }
})
