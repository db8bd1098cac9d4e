// Feeds any bytes to everything in src/link that reads text. docs/testing.md has the commands.
#include <clstats/error.hpp>
#include <cstdlib>

#include "link/json.hpp"
#include "link/launcher_tags.hpp"
#include "link/tables.hpp"

namespace clstats::link {
namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

void fuzz_tags(std::string_view text) {
  const std::vector<TagEdit> edits = {{"depends", Strings{"a", "b"}}, {"load_order", std::nullopt}};
  for (const TagPosition position : {TagPosition::AfterOtherTags, TagPosition::BeforeFirstPragma}) {
    const std::string edited = with_tags(text, edits, position);
    const Tags tags(edited);
    require(tags.items("depends") == edits[0].items && !tags.has("load_order"));
    require(tags.items("provides") == Tags(text).items("provides"));
    require(with_tags(edited, edits, position) == edited);
  }
}

void fuzz_lexer(std::string_view text) {
  const char* end = text.data();
  for (const Token& token : tokenize(text)) {
    require(token.text.data() >= end);
    end = token.text.data() + token.text.size();
  }
  require(end <= text.data() + text.size());
}

/// Each `$` starts another shard, and the last part is the launcher.
void fuzz_linker(std::string_view text) {
  std::vector<Shard> shards;
  for (const std::string_view part : split(text, '$'))
    if (shards.size() < 26)
      shards.emplace_back(static_cast<char>('a' + shards.size()) + std::string(".cl"), std::string(part));
  const Shard launcher = shards.back();
  const Workspace workspace(Folder("fuzz", {}, std::move(shards)), std::nullopt);
  Client client(workspace.library());
  client.add(launcher.text);
  workspace.library().program({}, reach(workspace.library(), client).entries, {launcher.path, launcher.text});
  scan_launcher(workspace, workspace.members().back(), launcher);
  make_index(workspace.members().back().folder);
}

void fuzz_index(std::string_view text) { parse_index(text, "index"); }
void fuzz_manifest(std::string_view text) { parse_manifest(text, "manifest"); }
void fuzz_json(std::string_view text) { Json::parse(text, "json"); }

}  // namespace
}  // namespace clstats::link

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace clstats::link;
  for (const auto fuzz : {fuzz_tags, fuzz_lexer, fuzz_linker, fuzz_index, fuzz_manifest, fuzz_json}) {
    try {
      fuzz({reinterpret_cast<const char*>(data), size});
    } catch (const clstats::Error&) {
      // Refusing bad input is right.
    }
  }
  return 0;
}
