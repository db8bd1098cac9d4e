text_of <- function(stem) paste0(shard_lines(stem), "\n", collapse = "")

test_that("load_kernel_source() gives the file", {
  cl <- local_ported_package("\r\n")
  expect_identical(load_kernel_source("lib/idle.cl", "ported"), gsub("\n", "\r\n", text_of("idle")))
  expect_match(load_kernel_source("nmath/normal.cl"), "double dnorm(", fixed = TRUE)
  expect_error(load_kernel_source("absent.cl", "ported"), "no cl/absent.cl")
  expect_error(load_kernel_source("a.cl", "absent"), "not installed")
  writeBin(as.raw(c(0xef, 0xbb, 0xbf, 0x2f, 0x2f, 0xe9)), file.path(cl, "old.cl"))
  expect_equal(load_kernel_source("old.cl", "ported"), "//\u00e9")
  file.create(file.path(cl, "empty.cl"))
  expect_message(expect_identical(load_kernel_source("empty.cl", "ported"), ""), "no text")
})

test_that("load_kernel_library() gives every shard in order", {
  cl <- local_ported_package()
  expected <- paste0(vapply(c("Head", "idle", "twice", "quad"), text_of, ""), "\n", collapse = "")
  expect_identical(load_kernel_library("lib", "ported"), expected)
  expect_output(load_kernel_library("lib", "ported", verbose = TRUE), "4 quad")
  writeLines("// @depends: quad", file.path(cl, "lib", "Head.cl"))
  expect_error(load_kernel_library("lib", "ported"), "Head -> quad -> twice -> Head")
})

test_that("load_library_for_kernel() gives the tagged shards, however lines end", {
  for (ending in c("\n", "\r\n")) {
    cl <- local_ported_package(ending)
    lib <- file.path(cl, "lib")
    launcher <- file.path(cl, "src", "tagged.cl")
    expect_message(loaded <- expect_invisible(load_library_for_kernel(launcher, lib, "all_depends_lib")), "index")
    text <- paste(c(shard_lines("Head"), "", shard_lines("twice"), "", shard_lines("quad")), collapse = "\n")
    expect_identical(loaded, structure(
      text,
      class = c("nmathopencl_concatenated_lib", "character"), stems_requested = c("quad", "Head", "twice"),
      stems_loaded = c("Head", "twice", "quad"), kernel_path = launcher, library_dir = lib,
      depends_tag = "all_depends_lib", nbytes_concatenated = nchar(text)
    ))
  }
  printed <- capture_output(expect_invisible(print(loaded, max_provides_symbols_per_shard = 1)))
  expect_match(printed, "Head: twice, and 1 more")
  expect_no_match(printed, "return")
})

test_that("load_library_for_kernel() warns of stale tags and known failures, and loads what is needed", {
  cl <- local_ported_package()
  lib <- file.path(cl, "lib")
  index <- write_kernel_dependency_index(lib, write = FALSE)
  stems_for <- function(...) {
    attr(load_library_for_kernel(withr::local_tempfile(lines = c(...)), lib, index = index), "stems_loaded")
  }
  call <- "void k(void) { quad(1); }"
  expect_warning(expect_identical(stems_for("// @all_depends: Head", call), c("Head", "twice", "quad")), "stale")
  expect_warning(expect_identical(stems_for("// @all_depends: idle, idel"), "idle"), "Did you mean idle")
  expect_warning(expect_identical(stems_for(call), character()), "no @all_depends")
  expect_identical(expect_silent(stems_for("// @library_deps: lib", call)), c("Head", "twice", "quad"))
  writeLines(
    '{"schema_version": 1, "entries": [{"nmath_stems": ["idle"], "r_wrappers": ["z_opencl", "a_opencl"]}]}',
    file.path(lib, "opencl_known_failures.json")
  )
  expect_warning(stems_for("// @all_depends: idle"), "a_opencl, z_opencl")
  expect_error(load_library_for_kernel(file.path(cl, "OPENCL.cl"), file.path(cl, "shims")), "has no.*index.rds")
  expect_error(load_library_for_kernel("absent.cl", lib), "`kernel_path`.*absent.cl")
})

test_that("load_library_for_kernel_cross_package() reads installed packages", {
  cl <- local_ported_package()
  load <- function(kernel) load_library_for_kernel_cross_package(kernel, "ported", "lib", "ported", "all_depends_lib")
  loaded <- expect_invisible(load("src/tagged.cl"))
  expect_identical(as.character(loaded), paste0(vapply(c("Head", "twice", "quad"), text_of, ""), "\n\n", collapse = ""))
  expect_identical(attr(loaded, "stems_loaded"), c("Head", "twice", "quad"))
  expect_message(expect_identical(as.character(load("OPENCL.cl")), ""), "no stems")
  expect_error(load(""), "`kernel_relative_path`")
  unlink(file.path(cl, "lib", "twice.cl"))
  expect_error(load("src/tagged.cl"), "no stem \"twice\"")
})

rows <- data.frame(rank = c(1L, 5L), kind = c("file", "library"), rel_path = c("OPENCL.cl", "shims"))

test_that("read_program_preload_manifest() sorts by rank, and prefers the twin", {
  path <- file.path(local_ported_package("\r\n"), "program_preload_manifest.tsv")
  expect_identical(read_program_preload_manifest(source_package = "ported"), rows)
  saveRDS(list(version = 1L, entries = rows[1, ]), sub("tsv$", "rds", path))
  expect_warning(expect_identical(read_program_preload_manifest(manifest_path = path), rows[1, ]), "differs")
})

test_that("load_program_preload() joins the entries", {
  path <- file.path(local_ported_package(), "program_preload_manifest.tsv")
  text <- "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n\n#define attribute_hidden\n\n"
  expect_identical(load_program_preload(source_package = "ported"), structure(
    text,
    class = c("opencltools_program_preload", "character"), source_package = "ported",
    manifest_relative_path = basename(path), manifest_path = path, n_entries = 2L, nbytes_concatenated = nchar(text),
    verbose = FALSE
  ))
  expect_match(load_program_preload(source_package = "ported", manifest = rows[2, ]), "^#define")
})

test_that("write_program_preload_manifest() checks and writes both files", {
  path <- file.path(local_files(), "m.tsv")
  twin <- expect_invisible(write_program_preload_manifest(rows[2:1, ], path))
  expect_identical(read_bytes(path), "rank\tkind\trel_path\n1\tfile\tOPENCL.cl\n5\tlibrary\tshims\n")
  expect_identical(readRDS(sub("tsv$", "rds", path)), twin)
  expect_named(twin, c(
    "version", "generated_at", "source_package", "manifest_relative_path", "manifest_path", "entries"
  ))
  expect_identical(write_program_preload_manifest(manifest_path = path, write = FALSE)$entries, rows)
  expect_error(write_program_preload_manifest(transform(rows, rank = 1), path), "row 2: the rank 1 is repeated")
  expect_error(write_program_preload_manifest(transform(rows, rank = rank / 2), path), "not 0.5")
})

test_that("attach_kernel_call_tags() and attach_cross_library_tags() tag a launcher once", {
  cl <- local_ported_package("\r\n")
  lib <- file.path(cl, "lib")
  path <- file.path(cl, "src", "plain.cl")
  lines <- readLines(path)
  tag_calls <- function(...) suppressMessages(attach_kernel_call_tags(path, lib, "lib", ...))
  row <- data.frame(
    file = "plain.cl", calls = "quad", depends = "quad", opencl_builtins = "get_global_id", changed = TRUE
  )
  expect_identical(tag_calls(dry_run = TRUE), row)
  expect_identical(readLines(path), lines)
  expect_message(attach_kernel_call_tags(path, lib, "lib"), "1 of 1")
  expect_all(is.na(tag_calls()[-1]))
  expect_false(tag_calls(overwrite_existing = TRUE)$changed)

  tag_all <- function() suppressMessages(attach_cross_library_tags(path, lib, "depends_lib"))
  expect_identical(tag_all(), data.frame(
    file = "plain.cl", direct_stems = "quad", all_depends_count = 3L, all_depends = "Head, twice, quad", changed = TRUE
  ))
  expect_false(tag_all()$changed)
  tags <- c(
    "library_deps: lib", "calls_lib: quad", "depends_lib: quad", "calls_opencl_builtin: get_global_id",
    "all_depends_lib_count: 3", "all_depends_lib: Head, twice, quad"
  )
  expect_identical(read_bytes(path), paste0(c(lines[1], paste0("// @", tags), "", lines[-1]), "\r\n", collapse = ""))

  writeLines("void k(void) {}", path)
  expect_false(tag_all()$changed)
  expect_identical(tag_calls()$calls, "")
  expect_identical(expect_silent(tag_all())$all_depends_count, 0L)
  writeLines("// @depends_lib: ghost", path)
  expect_warning(tag_all(), "ghost")
  expect_error(attach_kernel_call_tags(path, file.path(cl, "shims"), "shims"), "@provides")
})

test_that("attach_kernel_dependency_tags() writes the order once", {
  lib <- file.path(local_ported_package(), "lib")
  expect_all(attach_kernel_dependency_tags(lib, dry_run = TRUE)$tags$changed)
  result <- attach_kernel_dependency_tags(lib)
  expect_named(result, c("ok", "message", "library_dir", "sorted", "unresolved", "cycles", "tags", "header_functions"))
  expect_identical(result$sorted[1:4], data.frame(
    order = 1:4, pass = c(1L, 1L, 1L, 2L), file = c("Head", "idle", "twice", "quad"), source_type = c("h", "", "c", "")
  ))
  expect_identical(result$tags$all_depends, c("", "", "Head", "Head, twice"))
  expect_identical(result$header_functions, data.frame(
    header = "Head", file_defined = c("twice", "quad"), function_name = c("twice", "quad"),
    function_signature = c("double twice(double x);", "double quad(double x);"), define_alias = c("Rf_twice", ""),
    all_depends = c("Head", "Head, twice")
  ))
  expect_identical(
    readLines(file.path(lib, "quad.cl")),
    append(shard_lines("quad"), c("// @all_depends_count: 2", "// @all_depends: Head, twice", "// @load_order: 4"), 2)
  )
  expect_all(!attach_kernel_dependency_tags(lib)$tags$changed)
  expect_output(expect_invisible(print(result, max_rows = 3)), "and 1 more")
})

tangled_files <- lapply(
  c(a.cl = "b", b.cl = "a, c", c.cl = "d", d.cl = "b, fine", e.cl = "ghost", fine.cl = ""),
  function(depends) paste("// @depends:", depends)
)

test_that("attach_kernel_dependency_tags() reports cycles and missing stems, and writes nothing", {
  lib <- do.call(local_files, tangled_files)
  result <- attach_kernel_dependency_tags(lib)
  expect_false(result$ok)
  expect_identical(result$cycles, data.frame(
    cycle_type = c("two_step", "three_step"), cycle_path = c("a <-> b", "b -> c -> d -> b")
  ))
  expect_identical(as.list(result$unresolved[result$unresolved$file == "d", -(1:3)]), list(
    depends_of_depends = "a, c", two_step_cycle_count = 0L, two_step_cycles = "", third_order_depends = "b, d",
    three_step_cycle_count = 1L, three_step_cycles = "d -> b -> c -> d", fourth_order_depends = "a, c, b, fine",
    four_step_cycle_count = 0L, four_step_cycles = "", resolved_depends = "fine", remaining_depends_count = 1L,
    missing_depends = "b", includes = "", provides = ""
  ))
  expect_identical(readLines(file.path(lib, "fine.cl")), tangled_files$fine.cl)
  expect_output(print(result), "no stem \"ghost\"")
  expect_error(write_kernel_dependency_index(tags = result), "no load order")
  expect_error(attach_kernel_dependency_tags(local_files()), "no .cl files")
})

test_that("write_kernel_dependency_index() writes both files", {
  cl <- local_ported_package()
  lib <- file.path(cl, "lib")
  tsv <- file.path(lib, "kernel_dependency_index.tsv")
  expected <- read_bytes(tsv)
  unlink(tsv)
  tags <- attach_kernel_dependency_tags(lib, dry_run = TRUE)
  index <- expect_invisible(write_kernel_dependency_index(tags = tags))
  expect_identical(read_bytes(tsv), expected)
  expect_identical(readRDS(sub("tsv$", "rds", tsv)), index)
  none <- character()
  expect_identical(index[-2], list(
    version = 1L, library_dir = lib, library_name = "lib", stems_ordered = c("Head", "idle", "twice", "quad"),
    load_order = c(Head = 1L, idle = 2L, twice = 3L, quad = 4L),
    depends = list(Head = none, idle = none, twice = "Head", quad = "twice"),
    all_depends = list(Head = none, idle = none, twice = "Head", quad = c("Head", "twice")), n_files = 4L
  ))
  expect_error(write_kernel_dependency_index(), "`library_dir` or `tags`")
  expect_error(write_kernel_dependency_index(file.path(cl, "shims"), tags), "differs")
})

test_that("extract_library_subset() copies the shards and the index", {
  cl <- local_ported_package()
  lib <- file.path(cl, "lib")
  index <- write_kernel_dependency_index(lib)
  dest <- file.path(cl, "part")
  extract <- function(launcher = "src/tagged.cl", ...) {
    extract_library_subset(file.path(cl, launcher), lib, dest, "all_depends_lib", index, ...)
  }
  expect_warning(plan <- extract(), "only a plan")
  expect_true(attr(plan, "manifest_only") && !any(plan$copied) && !dir.exists(dest))
  dir.create(dest)
  writeLines("mine", file.path(dest, "twice.cl"))
  result <- expect_invisible(extract())
  expect_identical(result$stem, c("Head", "twice", "quad", paste0("kernel_dependency_index.", c("rds", "tsv"))))
  expect_identical(result$copied, c(TRUE, FALSE, TRUE, TRUE, TRUE))
  expect_identical(readLines(file.path(dest, "twice.cl")), "mine")
  expect_output(expect_invisible(print(result)), "5 files, 4 copied")
  extract(overwrite = TRUE)
  expect_identical(readLines(file.path(dest, "twice.cl")), shard_lines("twice"))
  expect_message(expect_identical(nrow(extract("OPENCL.cl")), 0L), "nothing to copy")
})

test_that("stage_kernel_dependency_sort() replaces only its own files", {
  lib <- do.call(local_files, tangled_files[c("e.cl", "fine.cl")])
  output <- file.path(lib, "staged")
  result <- stage_kernel_dependency_sort(lib, output)
  expect_named(result, c("sorted", "unresolved", "sorted_dir", "unresolved_dir"))
  listings <- c("sorted_files.csv", "unresolved_files.csv")
  expect_setequal(list.files(output, recursive = TRUE), c(listings, "sorted/001_fine.cl", "unresolved/e.cl"))
  expect_error(stage_kernel_dependency_sort(lib, output), "already exists")
  file.create(file.path(output, "sorted", "notes.cl"))
  writeLines("", file.path(lib, "e.cl"))
  stage_kernel_dependency_sort(lib, output, overwrite = TRUE)
  expect_setequal(
    list.files(output, recursive = TRUE), c(listings, "sorted/001_e.cl", "sorted/002_fine.cl", "sorted/notes.cl")
  )
})
