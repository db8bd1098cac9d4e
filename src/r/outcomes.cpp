#include "r/outcomes.hpp"

#include <cpp11/doubles.hpp>
#include <cpp11/strings.hpp>

#include "r/data.hpp"
#include "r/session.hpp"

namespace clstats::r {

using cpp11::literals::operator""_nm;

SEXP describe_refusal(const rlang::Unsupported& unsupported) {
  return List(
      {"refusal"_nm = list_of_each(unsupported.refusals(), [](const auto& refusal) -> SEXP {
         const auto& [reason, source, cause, variable] = refusal;
         NamedList fields{"reason"_nm = reason, "code"_nm = sexp_of(source.code), "place"_nm = sexp_of(source.place)};
         if (!cause.empty()) fields.add("cause"_nm = cause);
         if (!variable.empty()) fields.add("variable"_nm = variable);
         return fields.finish();
       })});
}

SEXP describe_failure(const exec::Failure& failure, const rlang::Program& program, std::int32_t elements_before) {
  const rlang::Site& site = program.site(failure.site);
  const cpp11::sexp parts =
      cpp11::unwind_protect([&] { return message_parts(program, failure.site, failure.details); });
  return List({"element"_nm = elements_before + failure.element + 1, "parts"_nm = parts, "classes"_nm = site.classes,
               "code"_nm = sexp_of(site.source.code), "place"_nm = sexp_of(site.source.place)});
}

NamedList describe_run(const rlang::Program& program, const exec::Report& report, std::size_t compiled) {
  std::vector<std::string> warnings;
  std::vector<int> counts;
  for (std::size_t k = 0; k < program.warnings.size(); ++k) {
    if (report.warnings.at(k) == 0) continue;
    warnings.push_back(program.warnings[k]);
    counts.push_back(report.warnings[k]);
  }
  const exec::Seconds& s = report.seconds;
  const cpp11::writable::doubles seconds({"compile"_nm = s.compile, "build"_nm = s.build, "upload"_nm = s.upload,
                                          "run"_nm = s.run, "download"_nm = s.download});
  return {"compiled"_nm = static_cast<int>(compiled),
          "launches"_nm = report.launches,
          "longest_launch"_nm = report.longest_launch,
          "estimate"_nm = report.estimate,
          "schedule"_nm = report.schedules,
          "seconds"_nm = seconds,
          "device_bytes"_nm = static_cast<double>(report.device_bytes),
          "warnings"_nm = warnings,
          "warning_counts"_nm = counts,
          "handles_errors"_nm = program.handles_errors,
          "draws"_nm = program.draws,
          "skipped"_nm = std::vector(program.skipped_output.begin(), program.skipped_output.end()),
          "in_r"_nm = std::vector(program.evaluated_by_host.begin(), program.evaluated_by_host.end())};
}

}  // namespace clstats::r
