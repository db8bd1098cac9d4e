// How a call went, as the lists that R/run.R and R/conditions.R read.
#pragma once

#include "exec/job.hpp"
#include "r/lists.hpp"
#include "rlang/lower.hpp"

namespace clstats::r {

SEXP describe_refusal(const rlang::Unsupported& unsupported);
/// Each gap in the message is a mode and a value, for R to format.
SEXP describe_failure(const exec::Failure& failure, const rlang::Program& program, std::int32_t elements_before);
/// The run's figures and warnings.
NamedList describe_run(const rlang::Program& program, const exec::Report& report, std::size_t compiled);

}  // namespace clstats::r
