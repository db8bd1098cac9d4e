#include <algorithm>

#include <cpp11/doubles.hpp>
#include <cpp11/integers.hpp>
#include <cpp11/list.hpp>
#include <cpp11/strings.hpp>

#include "exec/job.hpp"
#include "r/device_arrays.hpp"
#include "r/entry_points.hpp"
#include "r/kept_inputs.hpp"
#include "r/results.hpp"
#include "r/running.hpp"
#include "r/session.hpp"
#include "rlang/builtins.hpp"
#include "rlang/draws.hpp"
#include "rlang/reuse.hpp"
#include "runtime/choice.hpp"
#include "runtime/discovery.hpp"
#include "runtime/stopwatch.hpp"

namespace clstats::r {
namespace {

using cpp11::literals::operator""_nm;
using List = cpp11::writable::list;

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
  std::uint64_t seed = 0;
  std::int32_t elements_before = 0, whole_count = 0;
  std::size_t seat = 0;  ///< among the workers of its machine
};

std::optional<Share> share_of(const cpp11::list& task) {
  if (task["share"] == R_NilValue) return std::nullopt;
  const cpp11::list fields(task["share"]);
  return Share{.seed = std::stoull(cpp11::as_cpp<std::string>(fields["seed"])),
               .elements_before = cpp11::as_cpp<int>(fields["elements_before"]),
               .whole_count = cpp11::as_cpp<int>(fields["whole_count"]),
               .seat = static_cast<std::size_t>(cpp11::as_cpp<int>(fields["seat"]))};
}

/// Seats take turns at the devices that match the request and are of the same kind as the best.
runtime::Device& device_for_seat(SEXP device_request, std::size_t seat) {
  const auto request = cpp11::as_cpp<std::string>(device_request);
  std::vector<runtime::DeviceInfo> devices = runtime::list_devices();
  const auto kind_of = [&](std::size_t k) { return std::pair(devices[k].type, devices[k].shares_host_memory); };
  std::vector<std::size_t> peers;
  while (const auto next = runtime::best_match(devices, request)) {
    if (peers.empty() || kind_of(*next) == kind_of(peers[0])) peers.push_back(*next);
    devices[*next].usable = false;
  }
  return peers.empty() ? requested_device(device_request) : runtime::open_device(peers[seat % peers.size()]);
}

rlang::Request request_of(const cpp11::list& task) {
  return {arguments_of(task["mapped"]), task["FUN"], task["caller"], arguments_of(task["arguments"]),
          !simplifies_fully(task),      {}};
}

/// R gives an override as its position among the choices, or 0.
template <class Choice>
std::optional<Choice> override_of(SEXP position) {
  const int number = cpp11::as_cpp<int>(position);
  return number > 0 ? std::optional(static_cast<Choice>(number - 1)) : std::nullopt;
}

exec::Job job_of(const cpp11::list& task, const rlang::Program& program) {
  const bool is_expression = Rf_xlength(task["mapped"]) == 0;
  return {.function = program.function,
          .parameters = program.parameters,
          .inputs = {},
          .count = is_expression ? 1 : static_cast<std::int32_t>(Rf_xlength(VECTOR_ELT(task["mapped"], 0))),
          .is_expression = is_expression,
          .overrides = {override_of<ir::Schedule::Style>(task["schedule"]),
                        override_of<exec::Overrides::Staging>(task["staging"])}};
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

void place_draws(rlang::Program& program, std::uint64_t seed, std::int32_t elements_before) {
  program.parameters[program.seed_slot.value()] = ir::Literal::of(static_cast<std::int64_t>(seed));
  const std::vector<int>& slots = program.dependence->used_parameters;
  if (const auto slot = std::ranges::find(slots, rlang::kElementsBeforeSlot); slot != slots.end())
    program.parameters[slot - slots.begin()] = ir::Literal::of(elements_before);
}

/// Receives results straight into R vectors.
class Receiver : public exec::Client {
 public:
  Receiver(runtime::Device& device, const rlang::Program& program, const exec::Job& job, SEXP on_progress)
      : device_(device), program_(program), job_(job), on_progress_(on_progress) {}

  std::span<std::byte> room_for(std::size_t result, ir::Scalar type, std::size_t values) override {
    return writable_bytes_of(results_[result] =
                                 cpp11::safe[Rf_allocVector](storage_of(result, type), static_cast<R_xlen_t>(values)));
  }

  /// What is computed from data on the device stays there.
  const runtime::Buffer* resident_room(ir::Scalar type, std::size_t values) override {
    const auto is_resident = [](const exec::Input& input) {
      return std::holds_alternative<const runtime::Buffer*>(input);
    };
    if (std::ranges::none_of(job_.inputs, is_resident)) return nullptr;
    results_[0] = new_device_array(device_, storage_of(0, type), static_cast<R_xlen_t>(values));
    return buffer_of(results_[0], device_);
  }

  void progress(double fraction_done) override { on_progress_(fraction_done); }

  const std::map<std::size_t, cpp11::sexp>& results() const { return results_; }

 private:
  SEXPTYPE storage_of(std::size_t result, ir::Scalar type) const {
    const rlang::Part logical = rlang::Integers{static_cast<std::int32_t>(rlang::Mode::Logical)};
    const bool is_logical = program_.result.values == rlang::Part(result) && program_.result.mode == logical;
    return type == ir::Scalar::Double ? REALSXP : is_logical ? LGLSXP : INTSXP;
  }
  runtime::Device& device_;
  const rlang::Program& program_;
  const exec::Job& job_;
  ProgressReporter on_progress_;
  std::map<std::size_t, cpp11::sexp> results_;
};

SEXP describe_refusal(const rlang::Unsupported& unsupported) {
  List refusals;
  for (const auto& [reason, source] : unsupported.refusals())
    refusals.push_back(
        List({"reason"_nm = reason, "code"_nm = sexp_of(source.code), "place"_nm = sexp_of(source.place)}));
  return List({"refusal"_nm = refusals});
}

/// Each gap in the message is a mode and a value, for R to format.
SEXP describe_failure(const exec::Failure& failure, const rlang::Program& program, std::int32_t elements_before) {
  const rlang::Site& site = program.sites[failure.site];
  List parts;
  std::size_t detail = 0;
  for (const auto& part : site.message) {
    if (const auto* text = std::get_if<std::string>(&part)) {
      parts.push_back(cpp11::as_sexp(*text));
    } else {
      parts.push_back(
          List({"mode"_nm = static_cast<int>(std::get<rlang::Mode>(part)), "value"_nm = failure.details.at(detail++)}));
    }
  }
  return List({"element"_nm = elements_before + failure.element + 1, "parts"_nm = parts, "strings"_nm = program.strings,
               "code"_nm = sexp_of(site.source.code), "place"_nm = sexp_of(site.source.place)});
}

/// Whether results that are laid side by side can be taken apart again, as they must if another worker's are unlike
/// them.
bool are_separable(const rlang::Layout& layout, const Receiver& receiver) {
  if (!layout.mode || (layout.names && !std::holds_alternative<rlang::Integers>(*layout.names))) return false;
  const auto* sent = std::get_if<std::size_t>(&*layout.mode);
  if (sent == nullptr) return true;
  SEXP all = receiver.results().at(*sent);
  const std::span modes(INTEGER(all), static_cast<std::size_t>(Rf_xlength(all)));
  return std::ranges::adjacent_find(modes, std::not_equal_to{}) == modes.end();
}

SEXP describe_outcome(const cpp11::list& task, const exec::Job& job, const rlang::Program& program,
                      const exec::Report& report, const Receiver& receiver, double lowering, std::size_t compiled,
                      const std::optional<Share>& share) {
  const exec::Seconds& s = report.seconds;
  std::vector<std::string> warnings;
  for (std::size_t k = 0; k < program.warnings.size(); ++k) {
    if ((report.warnings >> k & 1) != 0) warnings.push_back(program.warnings[k]);
  }
  List outcome(
      {"compiled"_nm = static_cast<int>(compiled), "launches"_nm = report.launches, "schedule"_nm = report.schedules,
       "seconds"_nm = cpp11::writable::doubles({"compile"_nm = lowering + s.compile, "build"_nm = s.build,
                                                "upload"_nm = s.upload, "run"_nm = s.run, "download"_nm = s.download}),
       "device_bytes"_nm = static_cast<double>(report.device_bytes), "warnings"_nm = warnings});
  if (report.failure) {
    outcome.push_back("failure"_nm = describe_failure(*report.failure, program, share ? share->elements_before : 0));
    return outcome;
  }
  const Results results(program, report, receiver.results(), job.count);
  const bool may_simplify = simplifies_fully(task) || (TYPEOF(task["simplify"]) == STRSXP && !program.result.dim);
  if (may_simplify && results.are_regular(cpp11::as_cpp<bool>(task["labelled"])) &&
      (!share || are_separable(program.result, receiver))) {
    outcome.push_back("side_by_side"_nm = results.side_by_side());
  } else {
    outcome.push_back("listed"_nm = results.listed());
  }
  return outcome;
}

/// Never destroyed, since it holds R's objects.
rlang::Lowerings& lowerings() {
  static auto& known = *new rlang::Lowerings;
  return known;
}

}  // namespace

/// Runs the task that new_task() describes. Gives a list with `refusal`, or with the run's figures and either
/// `failure`, or the results `side_by_side` or `listed`. For a worker's share, the latter list is the `outcome`, beside
/// the `device` and whether it `drew`.
SEXP run_task(SEXP task_list, SEXP device_request, SEXP on_progress) try {
  const cpp11::list task(task_list);
  const std::optional<Share> share = share_of(task);
  runtime::Device& device = share ? device_for_seat(device_request, share->seat) : requested_device(device_request);
  const std::size_t compiled_before = device.programs_compiled();
  Session session(task["prelude"]);
  rlang::Request request = request_of(task);
  std::optional<std::uint64_t> seed;
  exec::Report report;
  KeptInputs kept(task["store"], device, report.seconds.upload);
  double lowering = 0;
  for (bool is_first = true;; is_first = false) {
    const runtime::Stopwatch stopwatch;
    auto earlier = is_first ? lowerings().find(session, request) : std::nullopt;
    const bool is_reused = earlier.has_value();
    rlang::Program program = is_reused ? std::move(*earlier) : lowerings().lower(session, request);
    lowering += stopwatch.seconds();
    if (program.seed_slot) {
      if (!seed) seed = share ? share->seed : seed_from_r();
      place_draws(program, *seed, share ? share->elements_before : 0);
    }
    exec::Job job = job_of(task, program);
    if (share) job.whole_count = share->whole_count;
    job.inputs = inputs_of(program, device, kept);
    Receiver receiver(device, program, job, on_progress);
    retry_after_collecting([&] { exec::run(device, job, receiver, report); });
    const auto wrong_guess = report.failure ? program.sites[report.failure->site].guess : std::nullopt;
    if (!wrong_guess) {
      const cpp11::sexp outcome = describe_outcome(task, job, program, report, receiver, lowering,
                                                   device.programs_compiled() - compiled_before, share);
      if (!share) return outcome;
      return List({"outcome"_nm = outcome, "device"_nm = device.info().name.c_str(), "drew"_nm = seed.has_value()});
    }
    if (!is_reused && !request.wrong_guesses.insert(*wrong_guess).second)
      throw InternalError("a wrong guess was made again");
  }
} catch (const rlang::Unsupported& refusal) {
  return describe_refusal(refusal);
}

/// Gives a list with `refusal`, or NULL. It needs no device, and forces the promises that a run would, in their order.
SEXP check_task(SEXP task_list) try {
  const cpp11::list task(task_list);
  Session session(task["prelude"]);
  const rlang::Request request = request_of(task);
  if (!lowerings().find(session, request)) lowerings().lower(session, request);
  return R_NilValue;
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
  constexpr ir::Target kTypicalGpu{.cpu = false, .compute_units = 64, .max_group_size = 256, .local_memory = 48 << 10};
  const cpp11::list task(task_list);
  const ir::Target target =
      device_request == R_NilValue ? kTypicalGpu : exec::target_of(requested_device(device_request).info());
  Session session(task["prelude"]);
  const rlang::Program program = rlang::lower(session, request_of(task));
  List stages;
  for (const exec::StageText& stage : exec::explain(target, job_of(task, program))) {
    stages.push_back(List({"role"_nm = stage.role, "ir"_nm = stage.ir, "schedule"_nm = stage.schedule,
                           "memory"_nm = stage.memory, "source"_nm = stage.source}));
  }
  return List({"stages"_nm = stages});
} catch (const rlang::Unsupported& refusal) {
  return describe_refusal(refusal);
}

/// For each builtin, its family, its name and its formal arguments.
SEXP builtin_table() {
  cpp11::writable::list rows;
  for (const rlang::Family& family : rlang::builtin_families()) {
    for (const rlang::Builtin& builtin : family.builtins) {
      std::vector<std::string> row = builtin.formals.value_or(rlang::Formals{});
      row.insert(row.begin(), {family.name, builtin.name});
      rows.push_back(cpp11::as_sexp(row));
    }
  }
  return rows;
}

CLSTATS_ENTRY_POINT(builtin_table);
CLSTATS_ENTRY_POINT(run_task);
CLSTATS_ENTRY_POINT(check_task);
CLSTATS_ENTRY_POINT(draw_seed);
CLSTATS_ENTRY_POINT(set_attributes);
CLSTATS_ENTRY_POINT(explain_task);

}  // namespace clstats::r
