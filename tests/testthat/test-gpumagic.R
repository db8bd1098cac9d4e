skip_without_device()

x <- cbind(1, seq(0, 1, length.out = 20))
y <- drop(x %*% c(0.3, 0.6))

test_that("gpuSapply() takes gpuMagic's style", {
  grid <- expand.grid(0:3 / 3, 0:2 / 2)
  loss <- function(ind, x, y, parms) {
    parm <- parms[ind, ]
    return_nocpy(sum(abs(y - x %*% t_nocpy(parm))))
    stop("not reached")
  }
  expected <- apply(unname(grid), 1, function(parm) sum(abs(y - x %*% parm)))
  expect_equal(sapply(1:12, loss, x, y, grid), expected)
  expect_equal(gpuSapply(1:12, loss, x, y, grid, .macroParms = "x"), expected)
  expect_equal(gpuSapply(1:12, loss, x, y, as.matrix(grid)), expected)
  declared <- function(i, y) {
    sums <- Matrix(2, 1)
    total <- Scalar()
    for (k in 1:nrow(y)) total <- total + y[k, 1] # nolint: seq_linter.
    sums[2, 1] <- total * i
    sums
  }
  expect_equal(gpuSapply(1:2, declared, y), rbind(0, sum(y) * 1:2))
  expect_equal(cl_sapply(1:2, declared, cbind(y)), rbind(0, sum(y) * 1:2))
  expect_match(compileGPUCode(1:12, loss, x, y, grid)$gpu_code, "void run_tasks")
})

test_that("a subRef() reads and writes its variable, here and in plain R", {
  probe <- function(i, m) {
    column <- subRef(m, , i)
    row <- subRef(m, 2, )
    column[2] <- 100
    m[1, i] <- -1
    v <- 1:5
    part <- subRef(v, 2:3)
    part[] <- column[1:2]
    c(m, v, sum(column), row * 2, length(row), dim(column), m %*% t_nocpy(row), max(part), mean(column))
  }
  m <- matrix(1:6 / 2, 3)
  expect_like_sapply(1:2, probe, m)
  expect_equal(probe(1, m)[1:11], c(-1, 100, 1.5, 2, 2.5, 3, 1, -1, 100, 4, 5))
})

test_that("devices and matrices have gpuMagic's names", {
  current <- getCurDevice()
  expect_identical(getDeviceInfo(current$id), getDeviceList()[current$id, ])
  previous <- cl_use_device()
  withr::defer(cl_use_device(previous))
  expect_identical(setDevice(current$id)$name, current$name)
  expect_error(setDevice(99), "one `id` from getDeviceList()", fixed = TRUE)

  m <- gpuMatrix(x)
  expect_gte(gpuMagic.getMemUsage()$used, 8 * length(x))
  m[1, 1] <- 5
  m <- upload(m)
  expect_identical(download(m), replace(x, 1, 5))
  expect_identical(gpuSapply(1:2, function(j, m) m[1, j], m), c(5, 0))
})

test_that("arguments that change nothing say so", {
  expect_message(gpuSapply(1:2, function(i) i, loading = c(1, 2)), "no need of `loading`")
  expect_message(gpuSapply(1:2, function(i) i, verbose = TRUE), "Ran on")
  expect_message(gpuMatrix(1.5, "int"), "no need of `type`")
})
