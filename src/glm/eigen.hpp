// The parts of Eigen that we use.
#pragma once

// R gives RcppEigen's folder by -I, and that copy has a megabyte of warnings about its own vector types.
#pragma GCC system_header

// Eigen 3.3 would use std::result_of, which C++20 removed.
#define EIGEN_HAS_STD_RESULT_OF 0

#include <Eigen/Cholesky>
#include <Eigen/QR>
#include <Eigen/SVD>
