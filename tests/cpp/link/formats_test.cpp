// Tags, load order, and the files that describe a library.
#include <random>

#include "link/json.hpp"
#include "link/known_failures.hpp"
#include "link/tables.hpp"
#include "tree.hpp"

namespace clstats::link {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Folder folder_of(std::initializer_list<std::pair<std::string, std::string>> depends) {
  std::vector<Shard> shards;
  for (const auto& shard : depends) shards.emplace_back(shard.first + ".cl", "// @depends: " + shard.second + "\n");
  return {"lib", {}, std::move(shards)};
}

TEST(Tags, ReadEveryFormThatOccurs) {
  const Tags tags(
      "// Gr\xC3\xBC\xC3\x9F \xE9\n//@provides: a,b\n\t// @provides c, a,, \n// @depends_nmath: none\n// @depends:\n"
      "int x;  // @depends: trailing\n// @all_depends_count : 3\n// @library_deps: (none)\n// @used: my file");
  EXPECT_THAT(tags.items("provides"), ElementsAre("a", "b", "c"));
  EXPECT_EQ(tags.line("provides"), 2U);
  for (const char* empty : {"depends", "depends_nmath", "library_deps"}) {
    EXPECT_TRUE(tags.has(empty));
    EXPECT_THAT(tags.items(empty), IsEmpty());
  }
  EXPECT_FALSE(tags.has("all_depends"));
  EXPECT_THAT(tags.items("all_depends_count"), ElementsAre("3"));
  EXPECT_THAT(tags.items("used"), ElementsAre("my file"));
}

TEST(Tags, ReadAsPeopleSaveThem) {
  for (const std::string& text : as_saved("// @depends: a, b\n// @provides: f\n")) {
    EXPECT_THAT(Tags(text).items("depends"), ElementsAre("a", "b")) << text;
    EXPECT_THAT(Tags(text).items("provides"), ElementsAre("f")) << text;
  }
}

TEST(Tags, AreRewrittenWithEveryOtherByteKept) {
  const std::vector<TagEdit> edits = {{"load_order", Strings{"2"}}, {"all_depends", std::nullopt}};
  const auto expect = [&](const std::string& before, const std::string& after, TagPosition position) {
    EXPECT_EQ(with_tags(before, edits, position), after);
    EXPECT_EQ(with_tags(after, edits, position), after);
  };
  constexpr auto kAfter = TagPosition::AfterOtherTags, kPragma = TagPosition::BeforeFirstPragma;
  expect("\xEF\xBB\xBFint x; \xE9\r\n\nint y;", "\xEF\xBB\xBF// @load_order: 2\r\nint x; \xE9\r\n\nint y;", kAfter);
  expect("//@depends a\nf(\n// @param x\n)", "//@depends a\n// @load_order: 2\nf(\n// @param x\n)", kAfter);
  expect("// @depends: a", "// @depends: a\n// @load_order: 2\n", kAfter);
  expect("a\n// @all_depends: x\nb\n //@load_order 9\n// @all_depends_count: 1\n",
         "a\n// @load_order: 2\nb\n// @all_depends_count: 1\n", kAfter);
  expect("// Title\n#pragma A\n#pragma B\n", "// Title\n// @load_order: 2\n\n#pragma A\n#pragma B\n", kPragma);
  expect("a\r// @depends: b\n\n", "a\r// @depends: b\n// @load_order: 2\n\n", kAfter);
  expect("", "// @load_order: 2\n\n", kPragma);
}

#ifndef _WIN32  // MinGW's library makes no links.
TEST(Files, AreReplacedThroughLinksWithTheirPermissions) {
  namespace fs = std::filesystem;
  const Tree tree{{"a.cl", "old"}};
  fs::permissions(tree / "a.cl", fs::perms::owner_all);
  fs::create_symlink(tree / "a.cl", tree / "link.cl");
  write_atomically(tree / "link.cl", "new");
  EXPECT_EQ(read_bytes(tree / "a.cl"), "new");
  EXPECT_EQ(fs::status(tree / "a.cl").permissions(), fs::perms::owner_all);
  EXPECT_EQ(std::distance(fs::directory_iterator(tree / ""), {}), 2);
  EXPECT_THAT([&] { write_atomically(tree / "absent/a.cl", ""); }, fails_with("Cannot write", "absent/a.cl"));
}
#endif

TEST(Files, InUtf16AreRefusedByName) {
  const Tree tree{{"lib/a.cl", std::string("\xFF\xFE/\0/\0", 6)}};
  EXPECT_THAT([&] { Folder::read(tree / "lib"); }, fails_with("a.cl", "UTF-16"));
}

/// The sweep as opencltools' manual describes it.
Nodes sweep_pass_by_pass(const Graph& graph) {
  Nodes order;
  for (std::size_t pass = 0; pass < graph.size(); ++pass)
    for (std::size_t node = 0; node < graph.size(); ++node)
      if (!contains(order, node) &&
          std::all_of(graph[node].begin(), graph[node].end(), [&](std::size_t need) { return contains(order, need); }))
        order.push_back(node);
  return order;
}

TEST(Order, IsThatOfRepeatedSweeps) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    Graph graph(12);
    for (int edge = 0; edge < 9; ++edge) graph[random() % 12].push_back(random() % 12);
    const Sweep swept = sweep(graph);
    ASSERT_EQ(swept.order, sweep_pass_by_pass(graph));
    const std::vector<Nodes> cycles = find_cycles(graph, swept);
    ASSERT_EQ(cycles.empty(), swept.order.size() == graph.size());
    for (const Nodes& cycle : cycles)
      for (std::size_t i = 0; i < cycle.size(); ++i)
        ASSERT_TRUE(contains(graph[cycle[i]], cycle[(i + 1) % cycle.size()]));
  }
}

TEST(Order, FoldsCaseForTheIndexAndNotForTheWholeLibrary) {
  const Folder folder = folder_of({{"Rmath", ""}, {"a", "z"}, {"b", ""}, {"c", "b"}, {"z", "Rmath"}});
  EXPECT_EQ(format_index(make_index(folder)), "stem\tall_depends\nb\t\nc\tb\nRmath\t\nz\tRmath\na\tRmath, z\n");
  EXPECT_THAT(folder.stems(folder.whole_order()), ElementsAre("Rmath", "b", "c", "z", "a"));
}

TEST(Order, NamesACycleAndAMissingStem) {
  EXPECT_THAT(
      [] {
        make_index(folder_of({{"a", "b"}, {"b", "c"}, {"c", "d"}, {"d", "e"}, {"e", "f"}, {"f", "b"}}));
      },
      fails_with("b.cl:1", "b -> c -> d -> e -> f -> b"));
  EXPECT_THAT(
      [] {
        make_index(folder_of({{"a", "gama"}, {"gamma", ""}}));
      },
      fails_with("a.cl:1", "\"gama\"", "Did you mean gamma?"));
  EXPECT_THAT([] { make_index(folder_of({{"a", "bee sea"}, {"bee", ""}, {"sea", ""}})); }, fails_with("commas"));
}

TEST(Tables, ReadAsPeopleSaveThem) {
  const std::string index = "stem\tall_depends\na\t\nmy b\ta\nc\ta, my b\n";
  for (const std::string& text : as_saved(index)) EXPECT_EQ(format_index(parse_index(text, "i")), index) << text;
  EXPECT_EQ(format_index(parse_index("\"Stem\"\tall_depends\na\nmy b\ta\nc\t\"a,my b\"", "i")), index);
  for (const std::string& text : as_saved("rank\tkind\trel_path\tnote\n7.0\tlibrary\tmy shims\tx\n1\tfile\tA.cl\n"))
    EXPECT_EQ(format_manifest(parse_manifest(text, "m")),
              "rank\tkind\trel_path\n1\tfile\tA.cl\n7\tlibrary\tmy shims\n");
}

TEST(Tables, NameTheLineThatIsWrong) {
  const auto manifest = [](const std::string& rows) {
    return [=] { parse_manifest("rank\tkind\trel_path\n" + rows, "m"); };
  };
  EXPECT_THAT(manifest(""), fails_with("m has no rows"));
  EXPECT_THAT(manifest("1 file a"), fails_with("m:2", "tabs"));
  EXPECT_THAT(manifest("1.5\tfile\ta"), fails_with("m:2", "\"1.5\""));
  EXPECT_THAT(manifest("0\tfile\ta"), fails_with("m:2", "from 1"));
  EXPECT_THAT(manifest("1\tfile\ta\n\n1\tfile\tb"), fails_with("m:4", "repeated"));
  EXPECT_THAT(manifest("1\tfolder\ta"), fails_with("m:2", "\"folder\""));
  EXPECT_THAT([] { parse_index("a\t\nb\ta\n", "i"); }, fails_with("i:1", "header"));
  EXPECT_THAT([] { parse_index("stem\tall_depends\nb\ta\na\t\n", "i"); }, fails_with("i:2", "earlier row"));
}

TEST(KnownFailures, MatchByLauncherOrStem) {
  const Tree tree{{"list.json", R"({"schema_version": 1, "entries": [
    {"id": "one", "r_wrappers": ["zeta", "alpha"], "entry_kernels_package_relative": ["cl/src/k.cl"], "nmath_stems": []},
    {"id": "two", "r_wrappers": "beta", "nmath_stems": ["pbeta"]}]})"},
                  {"later.json", R"({"schema_version": 2})"},
                  {"broken.json", "{\n\"schema_version\" 1}"}};
  const auto check = [&](const char* file, const Strings& launchers, const Strings& stems) {
    return check_known_failures(std::vector{tree / file}, launchers, stems);
  };
  EXPECT_THAT(check("list.json", {"/a/k.cl"}, {"pbeta"}), ElementsAre(HasSubstr("alpha, beta, zeta")));
  EXPECT_THAT(check("list.json", {"/a/other.cl"}, {"qbeta"}), IsEmpty());
  EXPECT_THAT(check("later.json", {}, {}), ElementsAre(HasSubstr("schema_version \"2\"")));
  EXPECT_THAT(check("broken.json", {}, {}), ElementsAre(HasSubstr("broken.json:2")));
  EXPECT_THAT(check("absent.json", {}, {}), ElementsAre(HasSubstr("Cannot read")));
}

TEST(KnownFailures, ReadJsonEscapes) {
  EXPECT_EQ(Json::parse(R"({"a": "x \" \n\u0041\u00e9\u20ac\ud83d\ude00"})", "j")["a"].text,
            "x \" \nA\xC3\xA9\xE2\x82\xAC\xF0\x9F\x98\x80");
  EXPECT_THAT([] { Json::parse(std::string(100000, '['), "j"); }, fails_with("nesting"));
}

}  // namespace
}  // namespace clstats::link
