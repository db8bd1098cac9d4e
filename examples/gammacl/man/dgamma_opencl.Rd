\name{dgamma_opencl}
\alias{dgamma_opencl}
\title{Gamma densities on a GPU}
\description{As \code{\link[stats]{dgamma}}, for one shape and one scale.}
\usage{dgamma_opencl(x, shape, scale = 1, log = FALSE, use_opencl = .Call(C_has_device))}
\arguments{
  \item{x}{Numbers.}
  \item{shape, scale}{One number each.}
  \item{log}{Whether to give the logarithm.}
  \item{use_opencl}{By default, whether there is a device. If \code{TRUE}, having none is an error.}
}
\value{A double vector as long as \code{x}.}
\examples{dgamma_opencl(1:3, shape = 2)}
