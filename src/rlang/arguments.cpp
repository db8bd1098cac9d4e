#include "rlang/arguments.hpp"

#include <algorithm>

namespace clstats::rlang {

Matched match_arguments(Context& cx, const std::vector<std::string>& formals, std::vector<Actual> actuals) {
  Matched matched;
  const auto dots = std::ranges::find(formals, "...");
  const auto is_free = [&](const std::string& formal) { return !matched.named.contains(formal); };
  /// Removes the actuals for which `choose` names a formal.
  const auto match = [&](const auto& choose) {
    std::vector<Actual> rest;
    for (Actual& actual : actuals) {
      const auto formal = choose(actual);
      if (formal == dots || formal == formals.end()) {
        rest.push_back(std::move(actual));
      } else if (!matched.named.try_emplace(*formal, std::move(actual)).second) {
        cx.refuse("formal argument \"" + *formal + "\" matched by multiple actual arguments");
      }
    }
    actuals = std::move(rest);
  };

  match([&](const Actual& actual) { return std::ranges::find(formals, actual.name); });
  match([&](const Actual& actual) {
    const auto fits = [&](const std::string& formal) { return is_free(formal) && formal.starts_with(actual.name); };
    if (actual.name.empty()) return dots;
    if (std::count_if(formals.begin(), dots, fits) > 1)
      cx.refuse("`" + actual.name + "` matches multiple formal arguments");
    return std::find_if(formals.begin(), dots, fits);
  });
  match(
      [&](const Actual& actual) { return actual.name.empty() ? std::find_if(formals.begin(), dots, is_free) : dots; });

  if (dots == formals.end() && !actuals.empty()) {
    const std::string& name = actuals[0].name;
    cx.refuse(name.empty() ? "there are too many arguments"
                           : "the argument `" + name + "` is unknown or not supported");
  }
  std::erase_if(matched.named, [](const auto& entry) { return entry.second.is_empty(); });
  matched.dots = std::move(actuals);
  return matched;
}

}  // namespace clstats::rlang
