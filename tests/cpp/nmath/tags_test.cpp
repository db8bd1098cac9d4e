// Our linker finds dependencies by reading the code. The tags are for tools that load the library file by file.
#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include "link/declarations.hpp"

namespace clstats::nmath {
namespace {

struct Shard {
  std::string text;
  std::vector<link::Declaration> declarations;
};

std::vector<std::string_view> names_in(const link::Declaration& declaration) {
  std::vector<std::string_view> names = declaration.functions;
  names.insert(names.end(), declaration.macros.begin(), declaration.macros.end());
  names.insert(names.end(), declaration.others.begin(), declaration.others.end());
  return names;
}

std::string tag(const std::string& name, const std::set<std::string_view>& items) {
  std::string lines;
  std::size_t width = 0;
  for (const std::string_view item : items) {
    if (width == 0 || width + item.size() > 100) {
      lines += "\n// @" + name + ": ";
      width = 0;
    }
    lines += (width == 0 ? "" : ", ") + std::string(item);
    width += item.size() + 2;
  }
  return lines;
}

TEST(Tags, SayWhatEachFileNeedsAndProvides) {
  std::map<std::string, Shard> shards;
  link::Names functions;
  std::map<std::string_view, std::string_view> homes;
  for (const auto& entry : std::filesystem::directory_iterator(CLSTATS_SOURCE_DIR "/inst/cl/nmath")) {
    if (entry.path().extension() != ".cl") continue;
    auto& [stem, shard] = *shards.try_emplace(entry.path().stem().string()).first;
    shard.text = (std::ostringstream() << std::ifstream(entry.path()).rdbuf()).str();
    shard.declarations = link::split_declarations(link::tokenize(shard.text), {});
    for (const link::Declaration& declaration : shard.declarations) {
      for (const std::string_view name : names_in(declaration)) homes[name] = stem;
      functions.insert(declaration.functions.begin(), declaration.functions.end());
    }
  }
  for (const auto& [stem, shard] : shards) {
    std::set<std::string_view> depends;
    std::set<std::string_view> provides;
    for (const link::Declaration& declaration : shard.declarations) {
      for (const std::string_view name : names_in(declaration)) {
        if (!name.starts_with("nm_") && !name.starts_with("NM_")) provides.insert(name);
      }
      for (const link::Mention& mention : declaration.mentions) {
        const bool is_local = functions.contains(mention.name) && !mention.may_be_call;
        if (!is_local && homes.contains(mention.name)) depends.insert(homes[mention.name]);
      }
    }
    depends.erase(stem);
    const std::string tags = tag("depends", depends) + tag("provides", provides) + "\n\n";
    EXPECT_TRUE(shard.text.find(tags) != std::string::npos) << "The tags of " << stem << ".cl should be:" << tags;
  }
}

}  // namespace
}  // namespace clstats::nmath
