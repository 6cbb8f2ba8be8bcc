#pragma once

#include <deque>
#include <iterator>
#include <optional>
#include <vector>

#include "base/trial_id.h"
#include "model/trial.h"

namespace onward {

// Holds a run's trials in the order in which they were first named, and finds them by id.
//
// A trial from the state cache may be packed: it stays in the cache's bytes, at a fifth of its usual size,
// until it is asked for. So even the const methods change the table, and it is not thread-safe until
// unpack_all() has been called. References to trials stay valid as long as the table.
class TrialTable {
 public:
  // Overwrites `trial` with the one whose bytes are at the start of `bytes`.
  using Unpack = void (*)(std::string_view bytes, Trial& trial);

  class Iterator {
   public:
    using iterator_category = std::forward_iterator_tag;  // NOLINT(readability-identifier-naming)
    using value_type = Trial;                             // NOLINT(readability-identifier-naming)
    using difference_type = ptrdiff_t;                    // NOLINT(readability-identifier-naming)

    Iterator() = default;
    Iterator(const TrialTable& table, size_t position) : table_(&table), position_(position) {}
    const Trial& operator*() const { return (*table_)[position_]; }
    Iterator& operator++() { return *this = {*table_, position_ + 1}; }
    Iterator operator++(int) { return {*table_, position_++}; }
    bool operator==(const Iterator&) const = default;

   private:
    const TrialTable* table_ = nullptr;
    size_t position_ = 0;
  };

  // Returns whether a trial may be packed. It must be one that a resume has no business with, and that is
  // linked to no other by a checkpoint.
  static bool can_pack(const Trial& trial);

  TrialTable() = default;
  TrialTable(const TrialTable&) = delete;
  TrialTable(TrialTable&&) = default;
  TrialTable& operator=(TrialTable&&) = default;

  size_t size() const { return trials_.size(); }
  bool empty() const { return trials_.empty(); }

  // These unpack the trials that they return. find() returns null for an unknown id.
  Trial& operator[](size_t position) const;
  Trial* find(TrialId id) const;
  Iterator begin() const { return {*this, 0}; }
  Iterator end() const { return {*this, size()}; }
  void unpack_all() const;

  // These leave a trial packed, and suit a pass over a whole run. What peek() returns is valid only until the
  // next peek().
  const Trial& peek_at(size_t position) const;
  const Trial* peek(TrialId id) const;
  // Returns the trial's status if it is_done(), and otherwise nothing.
  std::optional<Status> done_status(TrialId id) const;
  // Returns the trials that are not packed, in no particular order. They include all that can_pack() refuses,
  // and all that an event has named since the cache was read. Unpacking another invalidates the iterators.
  const std::deque<Trial>& unpacked() const { return unpacked_; }

  // Returns the trial with this id. If there is none, it adds an empty one.
  Trial& find_or_add(TrialId id);
  // Makes the id unknown. Its trial keeps its position.
  void forget(TrialId id) { slots_[slot_of(id)].position = kForgotten; }

  // The rest is for the state cache. It first gives the bytes and the number of trials, and then adds each.
  void adopt(std::string bytes, Unpack unpack, size_t count);
  std::string_view bytes() const { return bytes_; }
  void add_packed(TrialId id, Status status, size_t offset);
  // Adds a trial that no id finds.
  Trial& add_forgotten();
  bool is_forgotten(size_t position) const;

 private:
  static constexpr uint32_t kFree = UINT32_MAX;
  static constexpr uint32_t kForgotten = kFree - 1;

  // The index uses open addressing, so a look-up costs one cache miss and not the three of
  // std::unordered_map.
  struct Slot {
    TrialId id{};
    uint32_t position = kFree;
    Status packed_status = Status::pending;
  };

  size_t slot_of(TrialId id) const;
  // Returns the id's slot, which it takes if the id is new.
  Slot& take_slot(TrialId id);
  void make_room(size_t count);

  std::vector<Slot> slots_{64};
  mutable std::vector<Trial*> trials_;  // by position; null while it is packed
  mutable std::deque<Trial> unpacked_;
  mutable std::string bytes_;
  std::vector<size_t> offsets_;  // into `bytes_`, by position
  Unpack unpack_ = nullptr;
  mutable Trial peeked_;
};

}  // namespace onward
