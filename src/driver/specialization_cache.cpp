#include "driver/specialization_cache.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "ir/evaluate.hpp"

namespace clstats::driver {

using rlang::Handle;
using rlang::Mode;
using rlang::Object;

/// From the handles of the recorded call, which are now only labels, to those of the present one.
class Correspondence {
 public:
  bool match(Handle then, Handle now) {
    if (then == nullptr || now == nullptr) return then == now;
    return handles_.try_emplace(then, now).first->second == now;
  }

  /// What is not reached from the call's objects lies in code, which is kept.
  Handle operator()(Handle then) const {
    const auto found = handles_.find(then);
    return found != handles_.end() ? found->second : then;
  }

 private:
  std::unordered_map<Handle, Handle> handles_;
};

/// Asks a question again, and says whether the answer has the same form.
using Question = std::function<bool(Host&, Correspondence&)>;

namespace {

constexpr std::size_t kMaxRecords = 64;

std::vector<Handle> handles_in(const Object& object) {
  std::vector<Handle> handles{object.names, object.levels, object.environment, object.attributes, object.titles};
  handles.insert(handles.end(), object.dimnames.begin(), object.dimnames.end());
  return handles;
}

std::vector<Handle> handles_in(const Request& request) {
  std::vector<Handle> handles{request.function, request.caller};
  for (const auto* arguments : {&request.mapped, &request.arguments}) {
    for (const auto& argument : *arguments) handles.push_back(argument.second);
  }
  return handles;
}

bool match_all(Correspondence& handles, const std::vector<Handle>& then, const std::vector<Handle>& now) {
  return std::ranges::equal(then, now, [&](Handle a, Handle b) { return handles.match(a, b); });
}

/// All that `import.cpp` compiles in.
bool has_same_form(const Object& a, const Object& b) {
  const auto size_class = [](std::size_t size) { return size > ir::kIntMax ? 3 : std::min<std::size_t>(size, 2); };
  const auto value_class = [](const Object& x) {
    return x.mode == Mode::Logical ? x.number.bits : x.mode == Mode::Integer && x.number.bits == ir::kIntMin ? 1 : 0;
  };
  return a.kind == b.kind && a.name == b.name && a.mode == b.mode && a.classes == b.classes && a.frame == b.frame &&
         size_class(a.length) == size_class(b.length) && value_class(a) == value_class(b) &&
         std::ranges::equal(a.dim, b.dim, {}, size_class, size_class);
}

class Recorder : public Host {
 public:
  Recorder(Host& host, const Request& request) : host_(host) { follow(handles_in(request)); }

  std::vector<Question> questions;

  Handle find(Handle environment, const std::string& name, bool only_functions) override {
    // What is missing is looked for again, since the function may since have attached its package.
    Handle& found = found_[{environment, name, only_functions}];
    const auto ask = [=](Host& host, const Correspondence& now) {
      return host.find(now(environment), name, only_functions);
    };
    if (found == nullptr) found = only_functions && is_prelude(environment) ? ask(host_, {}) : record(ask);
    return found;
  }

  Handle find_in_package(const std::string& package, const std::string& name, bool is_internal) override {
    return record([=](Host& host, const Correspondence&) { return host.find_in_package(package, name, is_internal); });
  }

  bool is_loaded(const std::string& package) override {
    const bool loaded = host_.is_loaded(package);
    // A program that has loaded the package serves whether or not it is loaded already.
    questions.emplace_back([=](Host& host, Correspondence&) { return !loaded || host.is_loaded(package); });
    return loaded;
  }

  Handle find_method(Handle caller, Handle home, const std::string& name) override {
    return record(
        [=](Host& host, const Correspondence& now) { return host.find_method(now(caller), now(home), name); });
  }

  Handle make(const rlang::Datum& datum) override {
    if (!made_.contains(datum)) {
      made_[datum] = record([=](Host& host, const Correspondence& now) {
        rlang::Datum present = datum;
        for (auto& attribute : present.attributes) attribute.second = now(attribute.second);
        if (present.items) std::ranges::transform(*present.items, present.items->begin(), std::cref(now));
        return host.make(present);
      });
    }
    return made_.at(datum);
  }

  Handle evaluate(const rlang::Evaluation& evaluation) override {
    if (!evaluated_.contains(evaluation)) {
      evaluated_[evaluation] = record([=](Host& host, const Correspondence& now) {
        rlang::Evaluation present = evaluation;
        present.code = now(present.code);
        present.environment = now(present.environment);
        for (auto& variable : present.variables) variable.second = now(variable.second);
        return host.evaluate(present);
      });
    }
    return evaluated_.at(evaluation);
  }

  std::span<const std::byte> numbers(Handle vector) override {
    const auto bytes = host_.numbers(vector);
    if (followed_.contains(vector) && compared_.insert(vector).second) {
      questions.emplace_back([=, then = std::vector(bytes.begin(), bytes.end())](Host& host, Correspondence& handles) {
        return std::ranges::equal(host.numbers(handles(vector)), then);
      });
    }
    return bytes;
  }

  Handle field(Handle list, std::size_t position) override {
    inspect(list);
    if (!fields_.contains({list, position}))
      fields_[{list, position}] =
          record([=](Host& host, const Correspondence& now) { return host.field(now(list), position); });
    return fields_.at({list, position});
  }

  Handle stack(Handle list) override {
    inspect(list);
    return record([=](Host& host, const Correspondence& now) { return host.stack(now(list)); });
  }

  const Object& inspect(Handle handle) override {
    const Object& object = host_.inspect(handle);
    if (!followed_.contains(handle) || !inspected_.insert(handle).second) return object;
    follow(handles_in(object));
    const Code code = object.kind == Object::Kind::Closure || object.kind == Object::Kind::Formula
                          ? host_.keep_code(handle)
                          : nullptr;
    questions.emplace_back([=, then = object](Host& host, Correspondence& handles) {
      const Object& now = host.inspect(handles(handle));
      return has_same_form(then, now) && (code == nullptr || host.has_code(handles(handle), code)) &&
             match_all(handles, handles_in(then), handles_in(now));
    });
    return object;
  }

  rlang::Strings strings(Handle vector) override {
    rlang::Strings texts = host_.strings(vector);
    if (followed_.contains(vector) && compared_.insert(vector).second)
      questions.emplace_back(
          [=](Host& host, Correspondence& handles) { return host.strings(handles(vector)) == texts; });
    return texts;
  }

  Handle find_in_prelude(const std::string& name) override { return host_.find_in_prelude(name); }
  bool is_prelude(Handle environment) override { return host_.is_prelude(environment); }
  bool is_generic(const std::string& name) override { return host_.is_generic(name); }
  std::optional<std::int32_t> run_start(Handle vector) override { return host_.run_start(vector); }
  const rlang::Expr& syntax_of(Handle closure) override { return host_.syntax_of(closure); }
  std::string deparse(Handle code) override { return host_.deparse(code); }
  Code keep_code(Handle closure) override { return host_.keep_code(closure); }
  bool has_code(Handle closure, const Code& code) override { return host_.has_code(closure, code); }

 private:
  /// For a question whose answer is an object.
  Handle record(const std::function<Handle(Host&, const Correspondence&)>& ask) {
    Handle found = ask(host_, {});
    follow({found});
    questions.emplace_back(
        [=](Host& host, Correspondence& handles) { return handles.match(found, ask(host, handles)); });
    return found;
  }

  void follow(const std::vector<Handle>& handles) { followed_.insert(handles.begin(), handles.end()); }

  Host& host_;
  std::unordered_set<Handle> followed_, inspected_, compared_;
  std::map<std::tuple<Handle, std::string, bool>, Handle> found_;
  std::map<rlang::Datum, Handle> made_;
  std::map<rlang::Evaluation, Handle> evaluated_;
  std::map<std::pair<Handle, std::size_t>, Handle> fields_;
};

bool asks_the_same(const Request& a, const Request& b) {
  const auto name_of = [](const auto& argument) -> const std::string& { return argument.first; };
  return a.keep_dimensions == b.keep_dimensions && a.goal == b.goal &&
         std::ranges::equal(a.mapped, b.mapped, {}, name_of, name_of) &&
         std::ranges::equal(a.arguments, b.arguments, {}, name_of, name_of);
}

std::optional<Program> rebind(Host& host, const Program& recorded, const Correspondence& handles) {
  const rlang::Dependence& dependence = *recorded.dependence;
  std::vector<ir::Literal> parameters;
  for (rlang::ParameterSource source : dependence.parameters) {
    source.object = handles(source.object);
    parameters.push_back(source.object != nullptr ? fetch(host, source) : ir::Literal::of(std::int64_t{0}));
  }
  ir::Evaluator evaluate(parameters);
  if (!std::ranges::all_of(dependence.specialized,
                           [&](const auto& known) { return evaluate(known.first) == known.second; }))
    return std::nullopt;

  Program program = recorded;
  for (const int slot : dependence.used_parameters) program.parameters.push_back(parameters[slot]);
  std::vector<rlang::InputSource> inputs = dependence.inputs;
  for (rlang::InputSource& input : inputs) {
    if (auto* whole = std::get_if<rlang::WholeVector>(&input)) whole->vector = handles(whole->vector);
  }
  fetch_inputs(host, inputs, program);
  return program;
}

}  // namespace

struct SpecializationCache::Record {
  Request request;
  std::vector<Question> questions;
  Program program;
};

SpecializationCache::SpecializationCache() = default;
SpecializationCache::~SpecializationCache() = default;

std::optional<Program> SpecializationCache::find(Host& host, const Request& request) {
  // A question can force a promise, whose code may itself make a call and reorder the records.
  std::list<Record> records = std::exchange(records_, {});
  std::optional<Program> program;
  for (auto record = records.begin(); record != records.end(); ++record) {
    Correspondence handles;
    if (asks_the_same(record->request, request) &&
        match_all(handles, handles_in(record->request), handles_in(request)) &&
        std::ranges::all_of(record->questions, [&](const Question& ask) { return ask(host, handles); })) {
      program = rebind(host, record->program, handles);
    }
    if (!program) continue;
    records.splice(records.begin(), records, record);
    break;
  }
  records_.splice(records_.begin(), records);
  return program;
}

Program SpecializationCache::lower(Host& host, const Request& request) {
  Recorder recorder(host, request);
  // Asked first, since most records differ in it.
  recorder.inspect(request.function);
  Program program = rlang::lower(recorder, request);
  if (program.dependence->is_complete) {
    records_.push_front({request, std::move(recorder.questions), program});
    records_.front().program.parameters.clear();
    while (records_.size() > kMaxRecords) records_.pop_back();
  }
  fetch_inputs(host, program.dependence->inputs, program);
  return program;
}

}  // namespace clstats::driver
