// The reducing end of a tensor kernel, which finishes in one launch whatever the length.
//
// A *cell* is what one work-item would reduce alone. Its turns are cut into `splits` runs, each for another work-group,
// and within a group a run is shared by `members` work-items. Totals meet in a fixed order, so results repeat exactly.
//
// The preamble gives:
//   TENSOR_SUM, TENSOR_PRODUCT, TENSOR_MAX or TENSOR_MIN     which is defined says how values combine
//   TENSOR_VALUE, and TENSOR_WHOLE if that is long           their type
//   TENSOR_IDENTITY                                          the total of no values
//   TENSOR_TOTALS                                            how many totals a cell has
//   TENSOR_NEIGHBOURS_SHARE                                  1 if neighbouring work-items belong to one cell
//   GROUP_SIZE

typedef struct {
  TENSOR_VALUE value;
#if defined(TENSOR_MAX) || defined(TENSOR_MIN)
  long extra;  // the value's position
#else
  TENSOR_VALUE extra;  // in a sum, what rounding has added to the value
#endif
} tensor_total;

tensor_total tensor_no_total(void) {
#if defined(TENSOR_MAX) || defined(TENSOR_MIN)
  return (tensor_total){TENSOR_IDENTITY, LONG_MAX};
#else
  return (tensor_total){TENSOR_IDENTITY, 0};
#endif
}

tensor_total tensor_combine(tensor_total a, tensor_total b) {
#if defined(TENSOR_MAX) || defined(TENSOR_MIN)
#ifdef TENSOR_MAX
  const bool beats = b.value > a.value;
#else
  const bool beats = b.value < a.value;
#endif
  const bool earlier = b.extra < a.extra;
  if (a.value != a.value) return b.value != b.value && earlier ? b : a;
  return beats || b.value != b.value || (b.value == a.value && earlier) ? b : a;
#elif defined(TENSOR_WHOLE) && defined(TENSOR_SUM)
  return (tensor_total){as_long(as_ulong(a.value) + as_ulong(b.value)), 0};
#elif defined(TENSOR_WHOLE)
  return (tensor_total){as_long(as_ulong(a.value) * as_ulong(b.value)), 0};
#elif defined(TENSOR_SUM)
  // Kahan's sum. An infinite total would turn its own correction into NaN.
  const TENSOR_VALUE term = b.value - (a.extra + b.extra);
  const TENSOR_VALUE sum = a.value + term;
  return (tensor_total){sum, isfinite(sum) ? (sum - a.value) - term : 0};
#else
  return (tensor_total){a.value * b.value, 0};
#endif
}

typedef struct {
  uint members, member;
  uint splits, split;
  uint blocks, block;  // a block is the cells of one work-group
  ulong cell;
  ulong first_turn, end_turn;
} tensor_share;

tensor_share tensor_share_of(uint members, uint splits, ulong turns) {
  const uint item = get_local_id(0);
  const uint cells = GROUP_SIZE / members;
  const ulong run = ((turns + members - 1) / members + splits - 1) / splits * members;
  tensor_share share;
  share.members = members;
  share.member = TENSOR_NEIGHBOURS_SHARE ? item % members : item / cells;
  share.splits = splits;
  share.blocks = (uint)get_num_groups(0) / splits;
  share.split = (uint)get_group_id(0) / share.blocks;
  share.block = (uint)get_group_id(0) % share.blocks;
  share.cell = (ulong)share.block * cells + (TENSOR_NEIGHBOURS_SHARE ? item / members : item % cells);
  share.first_turn = share.split * run + share.member;
  share.end_turn = min(turns, (share.split + 1) * run);
  return share;
}

// Leaves the totals of a cell's members with its first.
void tensor_combine_members(tensor_total* totals, tensor_share share, local tensor_total* exchange) {
#if GROUP_SIZE > 1
  const uint item = get_local_id(0);
  const uint spacing = TENSOR_NEIGHBOURS_SHARE ? 1 : GROUP_SIZE / share.members;
  for (int k = 0; k < TENSOR_TOTALS; ++k) {
    tensor_total total = totals[k];
    for (uint half_of_them = share.members / 2; half_of_them > 0; half_of_them /= 2) {
      if (share.member >= half_of_them && share.member < 2 * half_of_them) exchange[item] = total;
      barrier(CLK_LOCAL_MEM_FENCE);
      if (share.member < half_of_them) total = tensor_combine(total, exchange[item + half_of_them * spacing]);
    }
    totals[k] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
#endif
}

// Swaps `*total` with the four words at `place`, and gives some of the bits that were there. Each field goes by itself:
// a compiler need not carry the padding of a whole total.
uint tensor_swap(global uint* place, tensor_total* total) {
  union {
    TENSOR_VALUE value;
    uint words[sizeof(TENSOR_VALUE) / sizeof(uint)];
  } swapped;
  swapped.value = total->value;
  uint seen = 0;
  for (uint word = 0; word < sizeof(TENSOR_VALUE) / sizeof(uint); ++word) {
    swapped.words[word] = atomic_xchg(place + word, swapped.words[word]);
    seen |= swapped.words[word];
  }
  total->value = swapped.value;
#if defined(TENSOR_MAX) || defined(TENSOR_MIN)
  const uint2 given = as_uint2(total->extra);
  const uint2 position = (uint2)(atomic_xchg(place + 2, given.x), atomic_xchg(place + 3, given.y));
  total->extra = as_long(position);
  seen |= position.x | position.y;
#endif
  return seen;
}

global uint* tensor_place(global uint* partials, tensor_share share, uint split, int k) {
  const ulong cells = (ulong)share.blocks * (GROUP_SIZE / share.members);
  return partials + 4 * ((split * cells + share.cell) * TENSOR_TOTALS + k);
}

// Combines the totals of all who share a cell, and says whether this work-item now holds the result.
//
// Each group leaves its totals in `partials` and takes a ticket, and the last to do so collects them. OpenCL 1.2 orders
// nothing between groups but atomics on one word. So every access is an atomic, and a ticket is computed from what the
// swaps before it returned, which makes it wait for them. The collector leaves its block's ticket at zero.
bool tensor_gather(tensor_total* totals, tensor_share share, local tensor_total* exchange, local int* collects,
                   global uint* tickets, global uint* partials) {
  if (get_local_id(0) == 0) *collects = 0;
  tensor_combine_members(totals, share, exchange);
  if (share.splits == 1) return share.member == 0;

  if (share.member == 0) {
    uint seen = 0;
    for (int k = 0; k < TENSOR_TOTALS; ++k) {
      seen |= tensor_swap(tensor_place(partials, share, share.split, k), &totals[k]);
    }
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    const uint zero = share.splits >> 31;  // which a compiler cannot know
    if (atomic_add(tickets + share.block, 1 + (seen & zero)) + 1 == share.splits * (GROUP_SIZE / share.members)) {
      atomic_xchg(tickets + share.block, 0);
      *collects = 1;
    }
  }
#if GROUP_SIZE > 1
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
#endif
  if (!*collects) return false;

  for (int k = 0; k < TENSOR_TOTALS; ++k) {
    tensor_total total = tensor_no_total();
    for (uint split = share.member; split < share.splits; split += share.members) {
      tensor_total partial = tensor_no_total();
      tensor_swap(tensor_place(partials, share, split, k), &partial);
      total = tensor_combine(total, partial);
    }
    totals[k] = total;
  }
  tensor_combine_members(totals, share, exchange);
  return share.member == 0;
}
