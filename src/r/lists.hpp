// Ways to make R's lists. cpp11's own push_back() is not one: it allocates before it protects its argument, and pads a
// list that has names.
#pragma once

#include <cpp11/list.hpp>
#include <cpp11/strings.hpp>
#include <string>
#include <vector>

namespace clstats::r {

using List = cpp11::writable::list;

/// The list of `value(item)`.
template <class Items, class Value>
List list_of_each(const Items& items, Value value) {
  List values(std::ssize(items));
  R_xlen_t i = 0;
  for (const auto& item : items) values[i++] = value(item);
  return values;
}

/// Gathers a list's fields one at a time.
class NamedList {
 public:
  NamedList(std::initializer_list<cpp11::named_arg> fields = {}) {
    for (const cpp11::named_arg& field : fields) add(field);
  }

  void add(const cpp11::named_arg& field) { add(field.name(), field.value()); }

  void add(std::string name, SEXP value) {
    values_.emplace_back(value);
    names_.push_back(std::move(name));
  }

  cpp11::sexp finish() const {
    List list = list_of_each(values_, [](SEXP value) { return value; });
    list.names() = names_;
    return static_cast<SEXP>(list);
  }

 private:
  std::vector<std::string> names_;
  std::vector<cpp11::sexp> values_;
};

}  // namespace clstats::r
