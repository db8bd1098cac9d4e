// Values of any type in one growing array of doubles, for lists that grow and for the stack of a recursion.
//
// An *entry* is the number of its form, its own size, and then its leaves, each array after its length. A *form* is a
// type with those of its leaves that are static. A heap's type lists the forms that it may hold, and loading an entry
// branches on them.
#pragma once

#include "rlang/context.hpp"

namespace clstats::rlang {

class Interpreter;

Instance empty_heap(Context& cx);
/// How much of it is taken, which is where the next entry will start.
Value heap_size(const Instance& heap);
void truncate(Context& cx, Instance& heap, Value size);
/// Adds an entry.
void store(Context& cx, Instance& heap, const RValue& value);
/// Adds all the entries of another heap.
void store_all(Context& cx, Instance& heap, const Instance& other);
RValue load(Interpreter& interpreter, const Instance& heap, Value start);
Value next_entry(Context& cx, const Instance& heap, Value start);

/// The forms that storing the value would add.
std::set<int> forms_of(Context& cx, const RValue& value);
/// The list as one whose elements are in a heap.
Instance as_dynamic(Context& cx, const List& list);

}  // namespace clstats::rlang
