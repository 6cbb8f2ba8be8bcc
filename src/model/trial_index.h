#pragma once

#include <utility>
#include <vector>

#include "base/trial_id.h"
#include "model/trial.h"

namespace onward {

// A hash table from trial ids to trials, which it does not own. It uses open addressing, so a look-up costs
// one cache miss; the three of std::unordered_map took a third of the time of a resume. It is not
// thread-safe.
class TrialIndex {
 public:
  // Returns the trial with this id, or null.
  Trial* find(TrialId id) const { return slots_[position_of(id)].trial; }

  // Returns the entry for `id`, which is null if the id is new. The reference is valid until the next call.
  Trial*& operator[](TrialId id) {
    if (4 * used_ >= 3 * slots_.size()) {
      for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
        if (slot.id != TrialId{} || slot.trial) slots_[position_of(slot.id)] = slot;
      }
    }
    Slot& slot = slots_[position_of(id)];
    used_ += slot.trial ? 0 : 1;
    slot.id = id;
    return slot.trial;
  }

 private:
  struct Slot {
    TrialId id{};
    Trial* trial = nullptr;
  };

  // Ids are already hashes, so their low bits serve as the position.
  size_t position_of(TrialId id) const {
    const size_t mask = slots_.size() - 1;
    size_t at = static_cast<uint64_t>(id) & mask;
    while (slots_[at].id != id && (slots_[at].id != TrialId{} || slots_[at].trial)) at = (at + 1) & mask;
    return at;
  }

  std::vector<Slot> slots_{64};
  size_t used_ = 0;
};

}  // namespace onward
