#include "passes/items.hpp"

#include "ir/rewriter.hpp"
#include "passes/dead_code.hpp"

namespace clstats::ir {

std::optional<Items> split_into_items(const Function& function) {
  Value array = function.results()[0];
  if (!array->type.array || array->length == nullptr || !is_uniform(array->length)) return std::nullopt;
  const Node* generate = defined_by(array, Kind::Generate);
  if (generate != nullptr && (is_ordered(*generate) || count_uses(function, array) > 1)) generate = nullptr;

  const auto with_statements = [&](const std::function<Values(Rewriter&)>& results) {
    return derive(function, [&](Rewriter& r) {
      r.bind(function.body().parameters, {r.builder().integer(0), r.builder().integer(0)});
      for (const Node* node : function.body().nodes) {
        if (node != generate && !is_terminator(node->kind)) r.visit(*node);
      }
      return results(r);
    });
  };
  Items items{with_statements([&](Rewriter& r) {
                Value index = r.builder().element();
                return generate != nullptr ? r.inline_block(generate->body(), {index})
                                           : Values{r.builder().read(r.copy_of(array), index)};
              }),
              array->length, std::nullopt};
  if (function.results().size() > 1) {
    items.rest = with_statements([&](Rewriter& r) {
      Values results = r.copies_of(function.results());
      results[0] = r.builder().integer(0);
      return results;
    });
  }
  return items;
}

}  // namespace clstats::ir
