// Linking an author's kernel to libraries on disk, and keeping their tags true.
#include "link/launcher_tags.hpp"
#include "link/library_tags.hpp"
#include "link/subset.hpp"
#include "tree.hpp"

namespace clstats::link {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

std::string kernel_for(const std::string& libraries, const std::string& value) {
  return "// @library_deps: " + libraries + "\n__kernel void run(__global double* out) {\n  *out = " + value + ";\n}\n";
}

Linked link_text(const std::string& source) { return link_program(source_or_file(source)); }

Workspace library_at(const Path& path) { return {Folder::read(path), Search()}; }

/// A library as ports of C are written: a guarded header of prototypes and aliases, and macros private to a file.
void write_port(const Tree& tree) {
  tree.write("cl/program_preload_manifest.tsv", "rank\tkind\trel_path\r\n1\tfile\tOPENCL.cl\r\n2\tlibrary\tshims\r\n");
  tree.write("cl/OPENCL.cl",
             "\xEF\xBB\xBF#pragma OPENCL EXTENSION cl_khr_fp64 : enable\r\n#define attribute_hidden\r\n");
  tree.write("cl/shims/warn.cl", "#define WARN(text)\r\n");
  tree.write("cl/port/Head.cl",
             "// @source_type: h\r\n// @provides: twice, thrice, idle\r\n#ifndef HEAD_H\r\n#define HEAD_H\r\n"
             "#define twice twice4\r\n#define thrice Rf_thrice\r\n#define OR_LOG(v) (log_p ? log(v) : (v))\r\n"
             "double twice(double, int);\r\ndouble thrice(double);\r\ndouble idle(double);\r\n#endif\r\n");
  tree.write("cl/port/idle.cl",
             "// @depends: Head\r\n// @provides: idle\r\n#define scale 77\r\n__constant double log_p = 1;\r\n"
             "double idle(double x) { return scale; }\r\n");
  tree.write(
      "cl/port/thrice.cl",
      "// @depends: Head\r\n// @provides: thrice\r\n#define K 3\r\n"
      "attribute_hidden double thrice(double x) {\r\n  WARN(_(\"text\"));\r\n#ifdef NEVER\r\n  if (x) {\r\n#else\r\n"
      "  if (x > 0) {\r\n#endif\r\n    return K * x;\r\n  }\r\n  return 0;\r\n}\r\n#undef K\r\n");
  tree.write("cl/port/twice.cl",
             "// @depends: Head\r\n// @provides: twice4\r\n#define K 1\r\nstatic double one(void) { return K; }\r\n"
             "#undef K\r\n#define K 2\r\n"
             "double twice4(double x, int log_p) { double a = 1, scale = K; return OR_LOG(a * scale * one() * x); }");
  tree.write("cl/src/k.cl", kernel_for("port", "twice(10, 0) + thrice(100)"));
}

TEST(Program, HoldsOnlyWhatDnormNeeds) {
  const Linked linked = link_text(kernel_for("nmath", "dnorm(0, 0, 1, 0)"));
  EXPECT_LT(linked.text.size(), 10000U);
  EXPECT_THAT(linked.warnings(), IsEmpty());
  EXPECT_DOUBLE_EQ(result_of(linked.text), 0.3989422804014327);
}

TEST(Program, ReadsAPortedLibraryAsItIs) {
  const Tree tree;
  write_port(tree);
  const Linked linked = tree.link("cl/src/k.cl");
  EXPECT_EQ(result_of(linked.text), 320);
  EXPECT_THAT(linked.text, Not(HasSubstr("scale 77")));
  EXPECT_THAT(linked.warnings(), IsEmpty());
  EXPECT_THAT(stale_library_tags(library_at(tree / "cl/port")), IsEmpty());
}

TEST(Program, ReadsHeadersThatServeCAndCpp) {
  const Tree tree{{"lib/head.cl",
                   "#ifndef H\n#define H\n#define HALF 0.5\n#ifndef WORKS\n#define WORKS 1\n#endif\n"
                   "#if defined(__cplusplus) && !defined(PLAIN)\nextern \"C\" {\n#define END_DECLS }\n#else\n#define "
                   "END_DECLS\n#endif\n"
                   "#if !defined(WORKS)\nextern \"C\" { double idle(double); }\n#endif\n"
                   "#define idle Rf_idle\ndouble twice(double);\ndouble idle(double);\n"
                   "#ifdef TRACE\ndouble traced(double x) { return late(x); }\n#endif\nEND_DECLS\n#endif\n"},
                  {"lib/idle.cl",
                   "// @depends: head\ndouble idle(double x) { return x; }\n#ifndef HAVE_EXPM1\ndouble expm1(double x) "
                   "{}\n#endif\n"},
                  {"lib/late.cl", "// @depends: head\ndouble late(double x) { return HALF; }\n"},
                  {"lib/twice.cl",
                   "// @depends: head\n#if 0\nIt's (not C\n#if 1\n{\n#endif\n#elif __cplusplus >= "
                   "201103L\n[[\n#else\n#define ONE 1\n#endif\n"
                   "double twice(double);\ndouble twice(double x) { return ONE * x / HALF + expm1(0.0); }\n"},
                  {"k.cl", "// @all_depends_lib: head, twice\n" + kernel_for("lib", "twice(4)")}};
  const Linked linked = tree.link("k.cl");
  EXPECT_EQ(result_of(linked.text), 8);
  const Workspace workspace = library_at(tree / "lib");
  const Subset subset = find_subset(workspace, std::vector{Shard::read(tree / "k.cl")}, "all_depends_lib");
  EXPECT_THAT(workspace.members().back().folder.stems(subset.shards), ElementsAre("head", "twice"));
  EXPECT_THAT(subset.warnings, IsEmpty());
}

TEST(Program, KeepsTheOrderOfTagsThatTheCodeContradicts) {
  const Tree tree{{"lib/a.cl", "double a(void) { return b(); }"},
                  {"lib/b.cl", "// @depends: a\ndouble b(void) { return 1; }"},
                  {"k.cl", kernel_for("lib", "a()")}};
  const Workspace workspace = library_at(tree / "lib");
  const Subset subset = find_subset(workspace, std::vector{Shard::read(tree / "k.cl")}, std::nullopt);
  EXPECT_THAT(workspace.members().back().folder.stems(subset.shards), ElementsAre("a", "b"));
  EXPECT_THAT(subset.warnings, ElementsAre(HasSubstr("b is in b")));
}

TEST(Program, IsWholeInSpiteOfStaleTags) {
  const Tree tree{{"lib/a.cl", "// @depends:\ndouble a(void) { Pair p = {1, 2}; return z(p) * SCALE; }\n"},
                  {"lib/y.cl", "typedef struct { double l, r; } Pair;\n#define SCALE 10\n"},
                  {"lib/z.cl", "// @depends: y\ndouble z(Pair p) { return p.l + p.r; }\n"},
                  {"k.cl", "// @all_depends_lib: y\n" + kernel_for("lib", "a()")}};
  const Linked linked = tree.link("k.cl");
  EXPECT_EQ(result_of(linked.text), 30);
  EXPECT_THAT(linked.stale, ElementsAre(HasSubstr("a.cl:2: @depends is stale. Pair is in y"), HasSubstr("z is in z"),
                                        HasSubstr("k.cl:1: @all_depends_lib is stale. It should have a.")));

  const Workspace workspace = library_at(tree / "lib");
  const Subset subset =
      find_subset(workspace, std::vector{Shard::read(tree / "k.cl")}, "all_depends_lib", {"a", "y", "z"});
  EXPECT_THAT(workspace.members().back().folder.stems(subset.shards), ElementsAre("y", "z", "a"));
  EXPECT_THAT(subset.warnings.front(), HasSubstr("It lacks a, z"));
}

TEST(Program, FindsWhatMacrosNameAndDeclare) {
  const Tree tree{
      {"lib/make.cl", "#define MAKE(name, k) double name##_of(double x) { return k * x; }\nMAKE(half, 0.5)\n"},
      {"lib/sizes.cl",
       "double size_4(void) { return 4; }\ndouble size_big(void) { return 70; }\n"
       "double other(void) { return 0; }\n#define SIZE(n) size_##n()\n"},
      {"k.cl", kernel_for("lib", "half_of(SIZE(4)) + SIZE(big)")}};
  const std::string program = tree.link("k.cl").text;
  EXPECT_EQ(result_of(program), 72);
  EXPECT_THAT(program, Not(HasSubstr("other")));
}

TEST(Program, FollowsLibrariesIntoOtherPackages) {
  const Tree tree{{"tree/pkg/cl/extra/f.cl", "// @library_deps: nmath\ndouble f(void) { return gammafn(5); }"},
                  {"tree/pkg/extdata/opencl_known_failures.json",
                   R"({"schema_version": 1, "entries": [{"nmath_stems": ["f"], "r_wrappers": ["f_opencl"]}]})"}};
  const Linked linked = link_program(source_or_file(kernel_for("pkg::extra", "f()")), {{}, {tree / "tree"}});
  EXPECT_EQ(result_of(linked.text), 24);
  EXPECT_THAT(linked.failures, ElementsAre(HasSubstr("f_opencl")));
}

TEST(Program, PointsABuildErrorAtTheAuthorsLine) {
  const Tree tree{{"lib/a.cl", "\n\ndouble a(void) { return in_library; }"},
                  {"k.cl", kernel_for("lib", "a() + in_kernel")}};
  const auto place = [](std::filesystem::path path) { return path.make_preferred().string(); };
  EXPECT_THAT([&] { result_of(tree.link("k.cl").text); },
              fails_with(place("my files/lib/a.cl:3"), place("my files/k.cl:3")));
}

TEST(Program, NamesWhatIsMissing) {
  const auto linking = [](const std::string& source) { return [=] { link_text(source); }; };
  EXPECT_THAT(linking(kernel_for("nmath", "dgama(1, 1, 1, 0)")),
              fails_with(":3: unknown function dgama", "mean dgamma?"));
  EXPECT_THAT(linking(kernel_for("", "dgamma(1, 1, 1, 0)")), fails_with("dgamma", "@library_deps: nmath"));
  EXPECT_THAT(linking(kernel_for("", "get_globl_id(0)")), fails_with("mean get_global_id?"));
  EXPECT_THAT(linking(kernel_for("nmaht", "1")), fails_with(":1: there is no library \"nmaht\"", "mean nmath?"));
  EXPECT_THAT(linking("#include \"a.h\"\n"), fails_with(":1: #include"));
  EXPECT_NO_THROW(link_text("double vendors(void);\n" + kernel_for("", "vendors() + convert_double(1) /* f() */")));

  const Tree tree{{"lib/a.cl", "// @depends: b\ndouble a(void) { return 1; }"},
                  {"lib/b.cl", "// @depends: a"},
                  {"lib/c.cl", "double c(void) { return 1; }"},
                  {"a.cl", kernel_for("lib", "a()")},
                  {"c.cl", kernel_for("lib", "c()")}};
  EXPECT_THAT([&] { tree.link("a.cl"); }, fails_with("a -> b -> a"));
  EXPECT_THAT(tree.link("c.cl").stale, ElementsAre(HasSubstr("a -> b -> a")));
}

TEST(Program, FollowsAChainOfTenThousandShards) {
  constexpr int kShards = 10000;
  std::vector<Shard> shards = {{"s10000.cl", "int f10000() { return 0; }"}};
  for (int i = 0; i < kShards; ++i) {
    const std::string own = std::to_string(i), next = std::to_string(i + 1);
    shards.emplace_back("s" + own + ".cl",
                        "// @depends: s" + next + "\nint f" + own + "() { return f" + next + "(); }");
  }
  const Workspace workspace(Folder("chain", {}, std::move(shards)), std::nullopt);
  const Subset subset = find_subset(workspace, std::vector{Shard("k.cl", "void k() { f0(); }")}, std::nullopt);
  const Strings stems = workspace.members().back().folder.stems(subset.shards);
  ASSERT_EQ(stems.size(), kShards + 1U);
  for (int i = 0; i <= kShards; ++i) ASSERT_EQ(stems[i], "s" + std::to_string(kShards - i));
}

TEST(Tagging, PrefersTheDefinitionToTheHeader) {
  const Tree tree;
  write_port(tree);
  const std::string tagged = retagged_launcher(tree / "cl/src/k.cl", {});
  EXPECT_THAT(tagged,
              testing::StartsWith("// @library_deps: port\n// @calls_port: thrice, twice\n"
                                  "// @depends_port: Head, thrice, twice\n// @calls_opencl_builtin: (none)\n"
                                  "// @all_depends_port_count: 3\n// @all_depends_port: Head, thrice, twice\n__"));
  tree.write("cl/src/k.cl", tagged);
  EXPECT_EQ(retagged_launcher(tree / "cl/src/k.cl", {}), tagged);
  EXPECT_THAT(tree.link("cl/src/k.cl").warnings(), IsEmpty());
}

TEST(Tagging, MendsALibraryOnce) {
  const Tree tree{{"lib/a.cl", "// @depends:\r\n// @provides: a, gone\r\nint a() { return b(); }"},
                  {"lib/b.cl", "int b() { return 1; }\n"},
                  {"lib/kernel_dependency_index.tsv", "stem\tall_depends\na\t\n"}};
  EXPECT_THAT(stale_library_tags(library_at(tree / "lib")),
              ElementsAre(HasSubstr("b is in b"), HasSubstr("should not have gone"), HasSubstr("index.tsv is stale")));
  for (const Rewrite& rewrite : retagged_library(library_at(tree / "lib")))
    write_atomically(rewrite.path, rewrite.bytes);
  EXPECT_EQ(
      read_bytes(tree / "lib/a.cl"),
      "// @depends: b\r\n// @provides: a\r\n// @all_depends_count: 1\r\n// @all_depends: b\r\n// @load_order: 2\r\n"
      "int a() { return b(); }");
  EXPECT_THAT(retagged_library(library_at(tree / "lib")), IsEmpty());
  EXPECT_THAT(stale_library_tags(library_at(tree / "lib")), ElementsAre(HasSubstr("index.tsv is stale")));
}

// After a change to the files or their @depends, run: clstats index inst/cl/nmath
TEST(Tagging, FindsNothingStaleInOurOwnLibrary) {
  EXPECT_THAT(stale_library_tags(library_at(CLSTATS_SOURCE_DIR "/inst/cl/nmath")), IsEmpty());
}

}  // namespace
}  // namespace clstats::link
