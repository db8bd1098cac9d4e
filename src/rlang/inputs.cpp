#include "rlang/inputs.hpp"

#include <bit>

#include "rlang/vectors.hpp"

namespace clstats::rlang {
namespace {

template <class Number>
std::span<const Number> items_of(Host& host, Handle vector) {
  const auto bytes = host.numbers(vector);
  return {reinterpret_cast<const Number*>(bytes.data()), bytes.size() / sizeof(Number)};
}

Input concatenate(Host& host, const Concatenation& source, StringTable& strings) {
  Integers integers;
  std::vector<double> reals;
  for (Handle vector : source.vectors) {
    const Mode mode = host.inspect(vector).mode;
    if (mode == Mode::Null) continue;
    if (mode == Mode::Character) {
      for (const auto& text : host.strings(vector)) integers.push_back(strings.intern(text));
    } else if (mode == Mode::Double) {
      const auto items = items_of<double>(host, vector);
      reals.insert(reals.end(), items.begin(), items.end());
    } else if (source.storage == Mode::Double) {
      for (const std::int32_t item : items_of<std::int32_t>(host, vector))
        reals.push_back(item == ir::kIntMin ? std::bit_cast<double>(kNaReal) : item);
    } else {
      const auto items = items_of<std::int32_t>(host, vector);
      integers.insert(integers.end(), items.begin(), items.end());
    }
  }
  return source.storage == Mode::Double ? Input(std::move(reals)) : std::move(integers);
}

Input fetch_whole(Host& host, const WholeVector& source, StringTable& strings) {
  if (source.unless_run && host.run_start(source.vector)) return Integers{};
  if (host.inspect(source.vector).mode != Mode::Character) return source.vector;
  return concatenate(host, {{source.vector}, Mode::Character}, strings);
}

}  // namespace

StringTable::StringTable(const std::vector<std::string>& texts) {
  for (const std::string& text : texts) intern(text);
}

std::int32_t StringTable::intern(const std::optional<std::string>& text) {
  if (!text) return ir::kIntMin;
  const auto [entry, is_new] = ids_.try_emplace(*text, static_cast<std::int32_t>(ids_.size()));
  if (is_new) texts_.push_back(*text);
  return entry->second;
}

ir::Literal fetch(Host& host, const ParameterSource& source) {
  const Object& object = host.inspect(source.object);
  switch (source.aspect) {
    case ParameterSource::Aspect::Number: return object.number;
    case ParameterSource::Aspect::Length: return ir::Literal::of(static_cast<std::int32_t>(object.length));
    case ParameterSource::Aspect::Extent: return ir::Literal::of(object.dim.at(source.dimension));
    case ParameterSource::Aspect::IsRun: return ir::Literal::of(host.run_start(source.object).has_value());
    default: return ir::Literal::of(host.run_start(source.object).value_or(0));
  }
}

std::vector<Input> fetch(Host& host, const std::vector<InputSource>& sources, StringTable& strings) {
  std::vector<Input> inputs(sources.size());
  for (std::size_t k = 0; k < sources.size(); ++k) {
    if (const auto* whole = std::get_if<WholeVector>(&sources[k])) inputs[k] = fetch_whole(host, *whole, strings);
    if (const auto* parts = std::get_if<Concatenation>(&sources[k])) inputs[k] = concatenate(host, *parts, strings);
    if (const auto* integers = std::get_if<Integers>(&sources[k])) inputs[k] = *integers;
  }
  // These come last, to cover the strings of all other inputs.
  const auto count = static_cast<std::int32_t>(strings.texts().size());
  for (std::size_t k = 0; k < sources.size(); ++k) {
    const auto* prefixed = std::get_if<PrefixedStrings>(&sources[k]);
    if (prefixed == nullptr) continue;
    auto& ids = inputs[k].emplace<Integers>(1, count);
    for (std::int32_t id = 0; id < count; ++id) ids.push_back(strings.intern(prefixed->prefix + strings.texts()[id]));
  }
  return inputs;
}

}  // namespace clstats::rlang
