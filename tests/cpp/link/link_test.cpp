#include "link/link.hpp"

#include <gmock/gmock.h>

#include "link/library.hpp"
#include "tree.hpp"

namespace clstats::link {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

std::string linked(std::string_view library, std::string_view kernel, std::string_view preamble = {}) {
  return Library(std::vector<SourceFile>{{"a.cl", library}}).assemble(kernel, preamble);
}

TEST(Link, LinksEveryKindOfDeclarationInDependencyOrder) {
  const std::vector<SourceFile> files = {{"users.cl", R"(
    GROUP(1) __kernel void run(__global double* out) { *out = total(); }
    double total(void);
    NOINLINE double total(void) {
      Pair pair = {kFirst, kSecond};
      struct Box box = boxed(APPLY(twice, kTable[kBlue]));
      return pair.left + pair.unused_member + box.value + SCALED(width()) + ALIAS(1);
    }
    struct Box boxed(double value) { struct Box box = {value}; return box; }
    double unused_function(void) { return kUnusedTable[0]; }
    double unused_member(void) { return 0; })"},
                                         {"parts.cl", R"(
    #define NOINLINE __attribute__((noinline))
    #define GROUP(n) __attribute__((reqd_work_group_size(n, 1, 1)))
    #define APPLY(f, x) f(x)
    #define ALIAS negated
    #  define SCALED(x) \
         (kScale * (x))  /* a comment
         that runs on */
    #define UNUSED_MACRO 1
    typedef struct { double left, unused_member; } Pair;
    struct Box { double value; };
    enum Colour { kRed, kGreen = (1 + 1), kBlue };
    __constant double kTable[] = {1, 2, 3, 4}, kUnusedTwin = 0;
    __constant double kUnusedTable[1] = {0};
    __constant double kFirst = 1e2, kSecond __attribute__((aligned(8))) = 2e2;
    __constant double kScale = 1000;
    #if WIDTH > 1
    #ifdef NEVER
    #endif
    double width(void) { return WIDTH; }
    #else
    double width(void) { return -1; }
    #endif
    __attribute__((noinline)) double twice(double x) {
    #if 1
      return 2 * x + ('}' - '}');  // }
    #endif
    }
    double negated(double x) { return -x; })"}};
  const std::string program = Library(files).assemble_entry("run", "#define WIDTH 4");
  EXPECT_EQ(result_of(program), 100 + 200 + 8 + 4000 - 1);
  for (const char* unused : {"unused_function", "unused_member(", "kUnusedTable", "UNUSED_MACRO"})
    EXPECT_THAT(program, Not(HasSubstr(unused)));
}

TEST(Link, IgnoresCommentsStringsAndNumbers) {
  EXPECT_THAT(linked("#define f 1\n#define e5 2\n", "void k() { /* f */ printf(\"\\\" f\", 1e5, 1.f, 'f'); } // \\\nf"),
              Not(HasSubstr("#define")));
}

TEST(Link, DoesNotTakeALocalForTheFunctionOfTheSameName) {
  const char* library = R"(
    #define HALF(x) ((x) / 2)
    double beta(double x) { return inner(x); }
    double inner(double x) { double beta = x; return HALF(beta) + beta; })";
  EXPECT_THAT(linked(library, "void k() { inner(1); }"), Not(HasSubstr("double beta(")));
}

TEST(Link, LeavesOutWhatTheKernelDefinesItself) {
  EXPECT_THAT(linked("int f() { return 1; }", "int f() { return 2; } void k() { f(); }"), Not(HasSubstr("return 1")));
}

TEST(Link, LinksWhatTheKernelOnlyDeclares) {
  EXPECT_THAT(linked("int f() { return 1; }", "int f(); void k() { f(); }"), HasSubstr("return 1"));
}

TEST(Link, GivesEachDeclarationItsFileAndLine) {
  EXPECT_EQ(linked("/* one\r\ntwo */\r\n#define A \\\r\n 1\r\nint f() { return A; }\r\n", "int k = f();", "#define P"),
            "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#pragma OPENCL FP_CONTRACT OFF\n"
            "#line 1 \"preamble\"\n#define P\n"
            "#line 3 \"a.cl\"\n#define A \\\r\n 1\r\n"
            "#line 5 \"a.cl\"\nint f() { return A; }\n"
            "#line 1 \"kernel\"\nint k = f();\n");
}

TEST(Link, FollowsAVeryLongChain) {
  std::string library;
  for (int i = 0; i < 20000; ++i)
    library += "int f" + std::to_string(i) + "() { return f" + std::to_string(i + 1) + "(); }\n";
  const std::string program = linked(library, "void k() { f0(); }");
  EXPECT_LT(program.find("int f19999("), program.find("int f19998("));
}

TEST(Link, RefusesWhatWouldSilentlyMeanSomethingElse) {
  const auto expect_refusal = [](const char* library, const char* kernel, const char* place, const char* cause) {
    EXPECT_THAT([&] { linked(library, kernel); }, ThrowsMessage<Error>(AllOf(HasSubstr(place), HasSubstr(cause))));
  };
  expect_refusal("#define A 1\n#define A 2", "", "a.cl:2", "also defined at a.cl:1");
  expect_refusal("\n#pragma OPENCL FP_CONTRACT ON", "", "a.cl:2", "declares no name");
  expect_refusal("int f() {", "", "a.cl:1", "never ends");
  expect_refusal("#if A\nint f();", "", "a.cl:1", "never ends");
  expect_refusal("#if SIZE\nint f();\n#endif", "#define SIZE 1\nint k = f();", "a.cl:1", "preamble");
}

TEST(Link, LeavesABrokenKernelToTheCompiler) {
  const std::string_view source = "#define A(x) \\\n x\n#if A\nenum { a = 'a' } f(A(1)) { /* c */ \"s\\\"\"; }\n#endif";
  for (std::size_t size = 1; size <= source.size(); ++size)
    EXPECT_THAT(linked("#define A2 1", source.substr(0, size)), HasSubstr(std::string(source.substr(0, size))));
}

TEST(Link, EmbedsTheLibrary) {
  const std::string program = assemble("__kernel void run(__global double* out) { *out = dnorm(0, 0, 1, 0); }");
  EXPECT_DOUBLE_EQ(result_of(program), 0.3989422804014327);
  EXPECT_LT(program.size(), 10000U);
  EXPECT_THAT([] { assemble_entry("absent"); }, ThrowsMessage<Error>(HasSubstr("absent")));
}

}  // namespace
}  // namespace clstats::link
