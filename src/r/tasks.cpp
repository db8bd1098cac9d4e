#include <cpp11/list.hpp>
#include <cpp11/strings.hpp>

#include "driver/call.hpp"
#include "r/device_arrays.hpp"
#include "r/draws.hpp"
#include "r/entry_points.hpp"
#include "r/kept_inputs.hpp"
#include "r/outcomes.hpp"
#include "r/receiver.hpp"
#include "r/results.hpp"
#include "r/running.hpp"
#include "r/session.hpp"
#include "rlang/builtins.hpp"

namespace clstats::r {
namespace {

using cpp11::literals::operator""_nm;

rlang::Request::Arguments arguments_of(const cpp11::list& list) {
  rlang::Request::Arguments arguments;
  SEXP names = Rf_getAttrib(list, R_NamesSymbol);
  for (R_xlen_t k = 0; k < list.size(); ++k)
    arguments.emplace_back(names != R_NilValue ? text_of(STRING_ELT(names, k)) : "", list[k]);
  return arguments;
}

/// As sapply()'s: TRUE, FALSE or "array".
bool simplifies_fully(const cpp11::list& task) {
  return TYPEOF(task["simplify"]) == LGLSXP && Rf_asLogical(task["simplify"]) == TRUE;
}

/// A worker's place in a distributed call.
struct Share {
  std::int32_t elements_before = 0, whole_count = 0;
  std::size_t seat = 0;  ///< among the workers of its machine
};

std::optional<Share> share_of(const cpp11::list& task) {
  if (task["share"] == R_NilValue) return std::nullopt;
  const cpp11::list fields(task["share"]);
  return Share{.elements_before = cpp11::as_cpp<int>(fields["elements_before"]),
               .whole_count = cpp11::as_cpp<int>(fields["whole_count"]),
               .seat = static_cast<std::size_t>(cpp11::as_cpp<int>(fields["seat"]))};
}

rlang::Request request_of(const cpp11::list& task) {
  return {arguments_of(task["mapped"]),
          task["FUN"],
          task["caller"],
          arguments_of(task["arguments"]),
          !simplifies_fully(task),
          {},
          Rf_asLogical(task["keeps_going"]) == TRUE ? rlang::Goal::ResultsOrErrors : rlang::Goal::Results};
}

/// R gives an override as its position among the choices, or 0.
template <class Choice>
std::optional<Choice> override_of(SEXP position) {
  const int number = cpp11::as_cpp<int>(position);
  return number > 0 ? std::optional(static_cast<Choice>(number - 1)) : std::nullopt;
}

template <class Number>
std::optional<Number> number_of(SEXP number) {
  return Rf_isNull(number) ? std::nullopt : std::optional(static_cast<Number>(cpp11::as_cpp<double>(number)));
}

exec::Job job_of(const cpp11::list& task, const rlang::Program& program) {
  const bool is_expression = Rf_xlength(task["mapped"]) == 0;
  return {.function = program.function,
          .parameters = program.parameters,
          .inputs = {},
          .count = is_expression ? 1 : static_cast<std::int32_t>(Rf_xlength(VECTOR_ELT(task["mapped"], 0))),
          .is_expression = is_expression,
          .overrides = {override_of<ir::Schedule::Style>(task["schedule"]),
                        override_of<exec::Overrides::Staging>(task["staging"]), number_of<int>(task["lanes"]),
                        override_of<bool>(task["arena"]), number_of<std::int64_t>(task["launch_steps"])},
          .is_speculation = [&program](int site) { return program.site(site).speculation.has_value(); }};
}

std::vector<exec::Input> inputs_of(const rlang::Program& program, const runtime::Device& device, KeptInputs& kept) {
  std::vector<exec::Input> inputs;
  for (const auto& input : program.inputs) {
    if (const auto* integers = std::get_if<rlang::Integers>(&input))
      inputs.emplace_back(std::as_bytes(std::span(*integers)));
    if (!std::holds_alternative<rlang::Handle>(input)) continue;
    SEXP vector = sexp_of(std::get<rlang::Handle>(input));
    const runtime::Buffer* resident = buffer_of(vector, device);
    inputs.push_back(resident != nullptr ? exec::Input(resident) : kept.input_for(vector));
  }
  return inputs;
}

/// Results come side by side if sapply() would lay them so. A loop's come by field, each in the same way if the task's
/// `fields` are TRUE there.
cpp11::named_arg results_of(const cpp11::list& task, const Results& results, bool is_share) {
  if (results.is_empty()) return "listed"_nm = List(R_xlen_t{0});
  if (const auto fields = results.fields(); task["fields"] != R_NilValue && !fields.empty()) {
    const int* may_simplify = LOGICAL(task["fields"]);
    return "by_field"_nm = list_of_each(fields, [&](const Results& field) -> SEXP {
             const bool simplifies = *may_simplify++ == TRUE && !field.has_dimensions() && field.are_regular(false);
             return List({simplifies ? "side_by_side"_nm = field.side_by_side() : "listed"_nm = field.listed()});
           });
  }
  const bool may_simplify = simplifies_fully(task) || (TYPEOF(task["simplify"]) == STRSXP && !results.has_dimensions());
  if (may_simplify && results.are_regular(cpp11::as_cpp<bool>(task["labelled"])) &&
      (!is_share || results.are_separable()))
    return "side_by_side"_nm = results.side_by_side();
  return "listed"_nm = results.listed();
}

class TaskBinding : public driver::Binding {
 public:
  TaskBinding(const cpp11::list& task, runtime::Device& device, SEXP on_progress, exec::Report& report)
      : task_(task),
        share_(share_of(task)),
        device_(device),
        on_progress_(on_progress),
        kept_(task["store"], device, report.seconds.upload) {}

  std::uint64_t seed() override {
    return drawn.emplace(task_["seed"] != R_NilValue ? std::stoull(cpp11::as_cpp<std::string>(task_["seed"]))
                                                     : seed_from_r());
  }

  void lowering() override { ProgressReporter(on_progress_).building(); }

  void run(const rlang::Program& program, exec::Report& report) override {
    exec::Job job = job_of(task_, program);
    if (share_) job.whole_count = share_->whole_count;
    if (logged_element) {
      job.logged_element = logged_element;
      job.overrides = {ir::Schedule::Style::Item, exec::Overrides::Staging::Plain};
    }
    job.inputs = inputs_of(program, device_, kept_);
    Receiver receiver(device_, program, job, on_progress_);
    retry_after_collecting([&] { driver::run_job(device_, job, receiver, report); });
    received = receiver.results();
    count = job.count;
  }

  std::map<std::size_t, cpp11::sexp> received;
  std::int32_t count = 0;
  std::optional<std::uint64_t> drawn;  ///< the seed
  std::optional<std::int32_t> logged_element;

 private:
  const cpp11::list& task_;
  std::optional<Share> share_;
  runtime::Device& device_;
  SEXP on_progress_;
  KeptInputs kept_;
};

}  // namespace

/// Runs the task that new_task() describes. Gives a list with `refusal`, or with the run's figures and either
/// `failure`, or the results of the elements that have not `failed`. The `seed` is there if it drew.
SEXP run_task(SEXP task_list, SEXP device_request, SEXP on_progress) try {
  const cpp11::list task(task_list);
  const std::optional<Share> share = share_of(task);
  runtime::Device& device =
      *runtime::choose_device_for_seat(cpp11::as_cpp<std::string>(device_request), share ? share->seat : 0);
  const std::size_t compiled_before = device.programs_compiled();
  Session session(task["prelude"]);
  exec::Report report;
  TaskBinding binding(task, device, on_progress, report);
  const std::int32_t elements_before = share ? share->elements_before : 0;
  const rlang::Program program = driver::run_call(session, request_of(task), elements_before, binding, report);

  NamedList outcome = describe_run(program, report, device.programs_compiled() - compiled_before);
  outcome.add("device"_nm = device.info().name.c_str());
  if (binding.drawn) outcome.add("seed"_nm = std::to_string(*binding.drawn));
  if (!share) outcome.add("variables"_nm = session.variables_read());
  const auto describe = [&](const exec::Failure& failure) {
    return describe_failure(failure, program, elements_before);
  };
  if (report.failure) {
    outcome.add("failure"_nm = describe(*report.failure));
    return outcome.finish();
  }
  Results results(program, report, binding.received, binding.count);
  const std::vector<exec::Failure> failures = results.failures();
  results.drop(failures);
  outcome.add("failed"_nm = list_of_each(failures, describe));
  outcome.add(results_of(task, results, share.has_value()));
  return outcome.finish();
} catch (const rlang::Unsupported& refusal) {
  return describe_refusal(refusal);
}

/// Runs one element of a task again. Gives a list with `refusal`, or with what describe_draws() says of its draws.
SEXP log_draws(SEXP task_list, SEXP element, SEXP device_request, SEXP on_progress) try {
  const cpp11::list task(task_list);
  Session session(task["prelude"]);
  exec::Report report;
  TaskBinding binding(task, requested_device(device_request), on_progress, report);
  binding.logged_element = cpp11::as_cpp<int>(element) - 1;
  const rlang::Request request = driver::request_for_draws(session, request_of(task));
  const rlang::Program program = driver::run_call(session, request, 0, binding, report);
  return describe_draws(rlang::read_draws(program, report.log));
} catch (const rlang::Unsupported& refusal) {
  return describe_refusal(refusal);
}

/// Gives a list with `refusal`, or the `variables` that it reads. It needs no device, and forces the promises that a
/// run would, in their order.
SEXP check_task(SEXP task_list) try {
  const cpp11::list task(task_list);
  Session session(task["prelude"]);
  driver::check_call(session, request_of(task));
  return List({"variables"_nm = session.variables_read()});
} catch (const rlang::Unsupported& refusal) {
  return describe_refusal(refusal);
}

/// In decimal digits, since R has no number that holds it.
SEXP draw_seed() { return cpp11::as_sexp(std::to_string(seed_from_r())); }

/// Sets attributes in place, skipping those that are NULL.
SEXP set_attributes(SEXP vector, SEXP attributes) {
  const cpp11::list values(attributes);
  for (R_xlen_t k = 0; k < values.size(); ++k) {
    if (values[k] != R_NilValue) cpp11::safe[Rf_setAttrib](vector, Rf_installChar(values.names()[k]), values[k]);
  }
  return vector;
}

/// Gives a list with `refusal` or `stages`. A NULL device stands for a typical GPU.
SEXP explain_task(SEXP task_list, SEXP device_request) try {
  constexpr ir::Target kTypicalGpu{
      .cpu = false, .compute_units = 132, .max_group_size = 1024, .local_memory = 48 << 10, .cuda_capability = 9};
  const cpp11::list task(task_list);
  const ir::Target target =
      device_request == R_NilValue ? kTypicalGpu : exec::target_of(requested_device(device_request).info());
  Session session(task["prelude"]);
  driver::Explanation plan;
  for (rlang::Request request = request_of(task); plan.stages.empty();) {
    const rlang::Program program = rlang::lower(session, request);
    plan = driver::explain_job(target, job_of(task, program));
    if (plan.failed_site) request.failed_speculations.insert(program.site(*plan.failed_site).speculation.value());
  }
  const auto describe = [](const driver::StageText& stage) -> SEXP {
    return List({"role"_nm = stage.role, "ir"_nm = stage.ir, "schedule"_nm = stage.schedule, "memory"_nm = stage.memory,
                 "source"_nm = stage.source});
  };

  return List({"stages"_nm = list_of_each(plan.stages, describe), "estimate"_nm = plan.seconds});
} catch (const rlang::Unsupported& refusal) {
  return describe_refusal(refusal);
}

/// For each builtin, its family, its name and its formal arguments.
SEXP builtin_table() {
  std::vector<std::vector<std::string>> rows;
  for (const rlang::Family& family : rlang::builtin_families()) {
    for (const rlang::Builtin& builtin : family.builtins) {
      std::vector<std::string> row = builtin.formals.value_or(rlang::Formals{});
      row.insert(row.begin(), {family.name, builtin.name});
      rows.push_back(std::move(row));
    }
  }
  return list_of_each(rows, [](const auto& row) { return cpp11::as_sexp(row); });
}

CLSTATS_ENTRY_POINT(builtin_table);
CLSTATS_ENTRY_POINT(run_task);
CLSTATS_ENTRY_POINT(log_draws);
CLSTATS_ENTRY_POINT(check_task);
CLSTATS_ENTRY_POINT(draw_seed);
CLSTATS_ENTRY_POINT(set_attributes);
CLSTATS_ENTRY_POINT(explain_task);

}  // namespace clstats::r
