# A vector's one axis, or an array's two or three: their extents, and a list of their labels.
.extents <- function(x) if (is.null(dim(x))) length(x) else dim(x)
.rank <- function(x) .known(length(.extents(x)), "an array's number of dimensions")
.labels <- function(x) switch(.rank(x), list(names(x)), list(rownames(x), colnames(x)), .three_labels(x))
.three_labels <- function(x) list(rownames(x), colnames(x), .layernames(x))

.with_axes <- function(x, extents, labels) {
  if (length(labels) < 2L) return(setNames(.bare(x), if (length(labels) == 1L) labels[[1L]]))
  dim(x) <- extents
  dimnames(x) <- labels
  x
}

dimnames <- function(x) {
  is_named <- !is.null(rownames(x)) || !is.null(colnames(x)) || !is.null(.layernames(x))
  if (!.known(is_named, "whether an array has dimnames")) return(NULL)
  if (!is.array(x) || !.may_have_titles(.contents(x))) return(.labels(x))
  setNames(.labels(x), .unknown_names(.rank(x), "the names of dimnames are not kept on the device"))
}

.check_titles <- function(x) {
  if (.may_have_titles(x)) .refuse("this array would lose the names of its dimnames; remove those, or use unname()")
}

`dimnames<-` <- function(x, value) {
  if (!is.null(value) && is.null(dim(x))) stop("'dimnames' applied to non-array")
  if (length(value) > length(dim(x))) stop("length of 'dimnames' must match that of 'dims'")
  axis <- function(k) if (.known(length(value) >= k)) value[[k]]
  rownames(x) <- axis(1L)
  colnames(x) <- axis(2L)
  .layernames(x) <- axis(3L)
  if (is.array(x) && !is.null(names(value))) .note_titles(.contents(x))
  x
}

array <- function(data = NA, dim = length(data), dimnames = NULL) {
  x <- .recycle(as.vector(data), prod(as.integer(dim)))
  dim(x) <- dim
  dimnames(x) <- dimnames
  x
}

as.array <- function(x) if (is.array(x)) x else .refuse("an array must have two or three dimensions")

aperm <- function(a, perm = NULL) {
  if (!is.array(a)) stop("invalid first argument, must be an array")
  perm <- .known(if (length(perm) == 0L) rev(seq_len(.rank(a))) else as.integer(perm), "`perm`")
  if (length(perm) != .rank(a) || any(perm < 1L | perm > .rank(a)) || sum(2^perm) != 2^(.rank(a) + 1L) - 2) {
    stop("invalid 'perm' argument")
  }
  from <- c(dim(a), 1L)
  extents <- c(.take(from, perm), 1L)
  strides <- c(.take(c(1L, from[[1L]], from[[1L]] * from[[2L]]), perm), 0L)
  along <- function(k, each) .recycle((seq_len(extents[[k]]) - 1L) * strides[[k]], length(a), each)
  cells <- 1L + along(1L, 1L) + along(2L, extents[[1L]]) + along(3L, extents[[1L]] * extents[[2L]])
  .with_axes(.take(.bare(a), cells), .take(from, perm), .labels(a)[perm])
}
