// What R/ calls. `device` is a request as choose_device() takes it.
#pragma once

#include <cpp11/R.hpp>

namespace clstats::r {

/// Runs the task that new_task() describes. Gives a list with `refusal`, or with the run's figures and either
/// `failure` or the parts of the results.
SEXP run_task(SEXP task, SEXP device, SEXP on_progress);
/// Gives a list with `refusal` or `stages`. A NULL device stands for a typical GPU.
SEXP explain_task(SEXP task, SEXP device);

/// Sets attributes in place, skipping those that are NULL.
SEXP set_attributes(SEXP vector, SEXP attributes);
SEXP copy_to_device(SEXP vector, SEXP device);

SEXP list_devices();
/// The name of the device that would be used, or NULL if the request is "" and none is usable.
SEXP choose_device(SEXP device);
SEXP why_no_device();

}  // namespace clstats::r
