#include "link/library.hpp"

#include <algorithm>
#include <clstats/error.hpp>

namespace clstats::link {
namespace {

// Contraction is on by default, and would make results depend on the device.
constexpr std::string_view kPragmas =
    "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
    "#pragma OPENCL FP_CONTRACT OFF\n";

bool contains(std::span<const std::string_view> names, std::string_view name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

void append(std::string& program, std::string_view path, int line, std::string_view text) {
  if (text.empty()) return;
  program.append("#line ").append(std::to_string(line)).append(" \"").append(path).append("\"\n");
  program.append(text).append("\n");
}

}  // namespace

std::string Library::Entry::place() const { return std::string(path) + ":" + std::to_string(declaration.line); }

Library::Library(std::span<const SourceFile> files) {
  std::vector<std::vector<Token>> tokens;
  for (const SourceFile& file : files) collect_macros(tokens.emplace_back(tokenize(file.text)), macros_);
  for (std::size_t i = 0; i < files.size(); ++i)
    for (Declaration& declaration : split_declarations(tokens[i], macros_)) add(files[i].path, std::move(declaration));
}

void Library::add(std::string_view path, Declaration declaration) {
  const std::size_t index = entries_.size();
  const Entry& entry = entries_.emplace_back(Entry{path, std::move(declaration)});
  const Declaration& added = entry.declaration;
  if (!added.complete) throw Error(entry.place() + ": this declaration never ends. Check its brackets and #endif.");
  if (added.text != ";" && added.functions.empty() && added.macros.empty() && added.others.empty())
    throw Error(entry.place() + ": this declares no name, so it would never be linked. Move it into a function.");
  for (const std::string_view name : added.macros) {
    // The compiler would only warn, and use whichever came last.
    for (const Definition& other : definitions_[name])
      if (other.entry != index && contains(entries_[other.entry].declaration.macros, name))
        throw Error(entry.place() + ": the macro " + std::string(name) + " is also defined at " +
                    entries_[other.entry].place() + ". A library has one scope, so rename one of them.");
    definitions_[name].push_back({index, false});
  }
  for (const std::string_view name : added.others) definitions_[name].push_back({index, false});
  for (const std::string_view name : added.functions) definitions_[name].push_back({index, true});
}

/// The entries that `mentions` refer to, in the library's order.
std::vector<std::size_t> Library::resolve(std::span<const Mention> mentions) const {
  std::vector<std::size_t> found;
  for (const Mention& mention : mentions)
    if (const auto known = definitions_.find(mention.name); known != definitions_.end())
      for (const Definition& definition : known->second)
        if (mention.may_be_call || !definition.is_function) found.push_back(definition.entry);
  std::sort(found.begin(), found.end());
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

/// All that `roots` reach, each after what it needs. The search keeps its own stack, as a chain may be very long.
std::vector<std::size_t> Library::in_dependency_order(std::vector<std::size_t> roots) const {
  struct Visit {
    std::size_t entry;
    std::vector<std::size_t> needs;
    std::size_t next = 0;
  };
  std::vector<std::size_t> order;
  std::vector<bool> seen(entries_.size());
  std::vector<Visit> stack = {{entries_.size(), std::move(roots)}};
  while (true) {
    Visit& visit = stack.back();
    if (visit.next == visit.needs.size()) {
      if (stack.size() == 1) return order;
      order.push_back(visit.entry);
      stack.pop_back();
    } else if (const std::size_t entry = visit.needs[visit.next++]; !seen[entry]) {
      seen[entry] = true;
      const Declaration& declaration = entries_[entry].declaration;
      // A prototype or an overload does not need its namesakes first: they come in the library's order.
      std::vector<Mention> mentions = declaration.mentions;
      std::erase_if(mentions, [&](const Mention& mention) { return contains(declaration.functions, mention.name); });
      stack.push_back({entry, resolve(mentions)});
    }
  }
}

std::string Library::program(std::string_view preamble, std::vector<Mention> roots,
                             std::string_view kernel_source) const {
  Names own, late_macros;
  for (const std::string_view source : {preamble, kernel_source}) {
    const std::vector<Token> tokens = tokenize(source);
    for (const Declaration& declaration : split_declarations(tokens, macros_)) {
      roots.insert(roots.end(), declaration.mentions.begin(), declaration.mentions.end());
      for (const auto* names : {&declaration.functions, &declaration.macros, &declaration.others})
        own.insert(names->begin(), names->end());
    }
    if (source.data() == kernel_source.data()) collect_macros(tokens, late_macros);
  }
  std::erase_if(roots, [&](const Mention& mention) { return own.contains(mention.name); });

  std::string program(kPragmas);
  append(program, "preamble", 1, preamble);
  for (const std::size_t index : in_dependency_order(resolve(roots))) {
    const Entry& entry = entries_[index];
    for (const std::string_view name : entry.declaration.conditions)
      if (late_macros.contains(name))
        throw Error(entry.place() + " tests the macro " + std::string(name) +
                    ", which the kernel's source defines too late for it. Define it in the preamble.");
    append(program, entry.path, entry.declaration.line, entry.declaration.text);
  }
  append(program, "kernel", 1, kernel_source);
  return program;
}

std::string Library::assemble(std::string_view kernel_source, std::string_view preamble) const {
  return program(preamble, {}, kernel_source);
}

std::string Library::assemble_entry(std::string_view name, std::string_view preamble) const {
  if (!definitions_.contains(name)) throw Error("The OpenCL library has no kernel named " + std::string(name) + ".");
  return program(preamble, {{name, true}}, {});
}

}  // namespace clstats::link
