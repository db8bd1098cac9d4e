#' Add folders to a search path
#'
#' These extend `PATH` or `LD_LIBRARY_PATH` for this process, and print the line that would make the change last. Unlike
#' their namesakes in the package opencltools, they edit no start-up file and no registry. The system reads
#' `LD_LIBRARY_PATH` when a process starts, so that one affects only the programs that R goes on to run.
#'
#' @param dirs Folders.
#' @return `NULL`, invisibly.
#' @examples
#' previous <- Sys.getenv("PATH")
#' add_to_path_linux("/usr/local/cuda/bin")
#' Sys.setenv(PATH = previous)
#' @export
add_to_path_linux <- function(dirs) extend_path("PATH", dirs, shell_advice)

#' @rdname add_to_path_linux
#' @export
add_to_libpath_linux <- function(dirs) extend_path("LD_LIBRARY_PATH", dirs, shell_advice)

#' @rdname add_to_path_linux
#' @export
add_to_path_windows <- function(dirs) extend_path("PATH", dirs, powershell_advice)

is_on_path <- function(dirs, variable) {
  full <- function(paths) sub("(.)/+$", "\\1", normalizePath(paths, winslash = "/", mustWork = FALSE))
  full(dirs) %in% full(strsplit(Sys.getenv(variable), .Platform$path.sep, fixed = TRUE)[[1]])
}

extend_path <- function(variable, dirs, advice) {
  if (!is.character(dirs) || anyNA(dirs) || !all(nzchar(dirs))) {
    refuse_argument("dirs", "the paths of folders", dirs, sys.call(-1))
  }
  if (length(dirs) == 0) return(invisible())
  dirs <- unique(path.expand(dirs))
  # An empty entry would stand for the working folder.
  entries <- setdiff(c(Sys.getenv(variable), dirs[!is_on_path(dirs, variable)]), "")
  do.call(Sys.setenv, stats::setNames(list(paste(entries, collapse = .Platform$path.sep)), variable))
  writeLines(advice(variable, dirs))
}

shell_advice <- function(variable, dirs) {
  c(
    "To keep this, add this line to your shell's start-up file, such as ~/.bashrc:",
    sprintf("export %1$s=\"${%1$s:+$%1$s:}\"%2$s", variable, shQuote(paste(dirs, collapse = ":"), "sh"))
  )
}

powershell_advice <- function(variable, dirs) {
  c(
    "To keep this, run this line in PowerShell:",
    sprintf(
      "[Environment]::SetEnvironmentVariable('%s', %s + ';%s', 'User')", variable,
      sprintf("[Environment]::GetEnvironmentVariable('%s', 'User')", variable),
      gsub("'", "''", paste(dirs, collapse = ";"), fixed = TRUE)
    )
  )
}
