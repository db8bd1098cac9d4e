#include "runtime/build_log.hpp"

#include <gtest/gtest.h>

namespace clstats::runtime {

TEST(BuildLog, NamesThePlacesThatLineDirectivesGive) {
  const std::string source = "first\n#line 10 \"my kernels/a.cl\"\nten\neleven\n#line 3\nthree\n";
  EXPECT_EQ(with_own_places("<kernel>:1:2: a\n<kernel>:4:7: b\n<kernel>:6:1: c\n<kernel>: d\nb.cl:4:1: e", source),
            "<kernel>:1:2: a\nmy kernels/a.cl:11:7: b\nmy kernels/a.cl:3:1: c\n<kernel>: d\nb.cl:4:1: e");
}

}  // namespace clstats::runtime
