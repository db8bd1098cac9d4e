#include <cpp11/integers.hpp>
#include <type_traits>

#include "r/entry_points.hpp"
#include "r/lists.hpp"
#include "runtime/choice.hpp"
#include "runtime/device.hpp"
#include "runtime/discovery.hpp"
#include "runtime/doctor.hpp"

namespace clstats::r {
namespace {

template <class Field>
constexpr bool kIsTable = false;
template <class Record>
constexpr bool kIsTable<std::vector<Record>> = std::is_aggregate_v<Record>;

template <class Field>
auto cell_of(const Field& field) {
  if constexpr (std::is_same_v<Field, runtime::DeviceType>)
    return std::string(runtime::name_of(field));
  else if constexpr (std::is_same_v<Field, std::size_t>)
    return static_cast<double>(field);
  else
    return field;
}

template <class Record>
cpp11::sexp data_frame_of(const std::vector<Record>& records) {
  NamedList columns;
  const Record blank;
  for_each_field(blank, [&]<class Field>(const char* name, const Field& example) {
    std::vector<decltype(cell_of(example))> cells;
    for (const Record& record : records) {
      for_each_field(record, [&]<class Other>(std::string_view other, const Other& field) {
        if constexpr (std::is_same_v<Field, Other>)
          if (other == name) cells.push_back(cell_of(field));
      });
    }
    columns.add(name, cpp11::as_sexp(cells));
  });
  cpp11::sexp frame = columns.finish();
  frame.attr("class") = "data.frame";
  frame.attr("row.names") = cpp11::writable::integers({NA_INTEGER, -static_cast<int>(records.size())});
  return frame;
}

template <class Record>
NamedList list_of(const Record& record) {
  NamedList fields;
  for_each_field(record, [&]<class Field>(const char* name, const Field& field) {
    if constexpr (std::is_same_v<Field, runtime::LoaderReport>)
      fields.add(name, list_of(field).finish());
    else if constexpr (kIsTable<Field>)
      fields.add(name, data_frame_of(field));
    else
      fields.add(name, cpp11::as_sexp(field));
  });
  return fields;
}

}  // namespace

SEXP list_devices() { return data_frame_of(runtime::list_devices()); }

/// The name of the device that would be used, or NULL if the request is "" and none can be.
SEXP choose_device(SEXP device) {
  const auto request = cpp11::as_cpp<std::string>(device);
  if (request.empty() && runtime::is_forked_child()) return R_NilValue;
  const runtime::Device* chosen = runtime::choose_device(request);
  return chosen != nullptr ? cpp11::as_sexp(chosen->info().name) : R_NilValue;
}

SEXP why_no_device() { return cpp11::as_sexp(runtime::why_no_device()); }

/// Why the request "" gives no device, or a CPU where a fault may have cost a GPU. Otherwise "".
SEXP why_no_better_device() {
  const auto devices = runtime::list_devices();
  const auto best = runtime::best_match(devices, "");
  if (!best) return why_no_device();
  if (runtime::is_forked_child()) return cpp11::as_sexp(runtime::kForkFault);
  return cpp11::as_sexp(devices[*best].type == runtime::DeviceType::Cpu ? runtime::what_was_left_out() : "");
}

SEXP diagnose(SEXP device) {
  const runtime::Diagnosis diagnosis = runtime::diagnose(cpp11::as_cpp<std::string>(device));
  NamedList fields = list_of(diagnosis);
  fields.add("report", cpp11::as_sexp(to_text(diagnosis)));
  return fields.finish();
}

SEXP set_default_cache_folder(SEXP folder) {
  runtime::set_default_cache_folder(cpp11::as_cpp<std::string>(folder));
  return R_NilValue;
}

CLSTATS_ENTRY_POINT(set_default_cache_folder);
CLSTATS_ENTRY_POINT(list_devices);
CLSTATS_ENTRY_POINT(choose_device);
CLSTATS_ENTRY_POINT(why_no_device);
CLSTATS_ENTRY_POINT(why_no_better_device);
CLSTATS_ENTRY_POINT(diagnose);

}  // namespace clstats::r
