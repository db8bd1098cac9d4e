// That each pass fires where it should and nowhere else. The R tests hold the values that come out against base R.
#include <gtest/gtest.h>

#include <algorithm>

#include "codegen/memory.hpp"
#include "passes/dead_code.hpp"
#include "passes/fuse.hpp"

namespace clstats::ir {
namespace {

int count(const Function& function, Kind kind) {
  int found = 0;
  walk(function, [&](const Node& node) { found += node.kind == kind ? 1 : 0; });
  return found;
}

std::ptrdiff_t arena_slots(const Function& function) {
  return std::ranges::count_if(plan_memory(function, {}).slots, &Slot::in_arena);
}

class Passes : public testing::Test, protected Builder {
 protected:
  Value size() { return parameter(0, Scalar::Int, {.low = 0}); }
  Value data() { return input(0, Scalar::Double, size()); }

  Value map(Value array, Op op) {
    return generate(size(), [&](Value i) { return apply(op, {read(array, i)}); });
  }

  Value sum(Value array) {
    return reduce(size(), monoid(Op::Add, real(0)), [&](Value i) { return Values{read(array, i)}; })[0];
  }

  Value checked_copy() {
    return generate(size(), [&](Value i) {
      guard(apply(Op::IsFinite, {read(data(), i)}), 0);
      return read(data(), i);
    });
  }

  int stored_after_fusion(const Values& results) { return count(fuse(finish(results)), Kind::Generate); }
};

TEST_F(Passes, FuseAChainIntoItsReduction) {
  EXPECT_EQ(stored_after_fusion({sum(map(map(checked_copy(), Op::Exp), Op::Sqrt))}), 0);
}

TEST_F(Passes, StoreWhatIsCostlyAndReadTwiceButNotAView) {
  Value costly = map(data(), Op::Exp);
  Value view = map(costly, Op::Neg);
  EXPECT_EQ(stored_after_fusion({sum(costly), sum(view), sum(view)}), 1);
}

TEST_F(Passes, KeepChecksOfItemsThatAreNeverRead) {
  EXPECT_EQ(stored_after_fusion({read(checked_copy(), integer(0))}), 1);
}

TEST_F(Passes, KeepChecksInOrder) {
  Value array = checked_copy();
  guard(ne(function().task(), 3), 1);
  EXPECT_EQ(stored_after_fusion({sum(array)}), 1);
}

TEST_F(Passes, PruneCarriedValuesThatOnlyFeedThemselves) {
  const Values results = loop(size(), {integer(0), real(1)}, [&](Value i, const Values& carried) {
    return Values{add(carried[0], i), apply(Op::Exp, {carried[1]})};
  });
  const Function pruned = eliminate_dead_code(finish({results[0]}));
  EXPECT_EQ(pruned.results()[0]->node->results.size(), 1);
  EXPECT_EQ(count(pruned, Kind::Apply), 1);
}

TEST_F(Passes, PruneAnUnusedArrayButNotItsChecks) {
  checked_copy();
  const Function pruned = eliminate_dead_code(finish({integer(0)}));
  EXPECT_EQ(count(pruned, Kind::Generate), 0);
  EXPECT_EQ(count(pruned, Kind::Guard), 1);
}

TEST_F(Passes, UpdateInPlaceThroughALoopAndABranch) {
  const Values filled = loop(size(), {map(data(), Op::Exp)}, [&](Value i, const Values& carried) {
    return branch(
        ne(i, 3), [&] { return Values{update(carried[0], i, real(0))}; }, [&] { return carried; });
  });
  EXPECT_EQ(arena_slots(finish({sum(filled[0])})), 1);
}

TEST_F(Passes, CopyBeforeUpdatingWhatIsStillNeeded) {
  Value original = map(data(), Op::Exp);
  Value changed = update(original, integer(0), real(0));
  EXPECT_EQ(arena_slots(finish({sum(changed), sum(original)})), 2);
}

TEST_F(Passes, ShareSpaceBetweenDisjointLifetimes) {
  EXPECT_EQ(arena_slots(finish({sum(map(data(), Op::Exp)), sum(map(data(), Op::Log)), sum(map(data(), Op::Sin))})), 1);
}

}  // namespace
}  // namespace clstats::ir
