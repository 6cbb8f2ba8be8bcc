#include "model/trial_table.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace onward {

bool TrialTable::can_pack(const Trial& trial) {
  const auto has_checkpoint = [](const Attempt& attempt) { return attempt.given || attempt.saves > 0; };
  return trial.is_done() && trial.status != Status::oom && trial.checkpoints.empty() &&
         std::ranges::none_of(trial.attempts, has_checkpoint);
}

// Ids are already hashes, so their low bits choose the slot.
size_t TrialTable::slot_of(TrialId id) const {
  const size_t mask = slots_.size() - 1;
  size_t at = static_cast<uint64_t>(id) & mask;
  while (slots_[at].position != kFree && slots_[at].id != id) at = (at + 1) & mask;
  return at;
}

void TrialTable::make_room(size_t count) {
  if (4 * count < 3 * slots_.size()) return;
  for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(std::bit_ceil(count * 4 / 3 + 2)))) {
    if (slot.position < kForgotten) slots_[slot_of(slot.id)] = slot;
  }
}

TrialTable::Slot& TrialTable::take_slot(TrialId id) {
  make_room(size() + 1);
  Slot& slot = slots_[slot_of(id)];
  slot.id = id;
  return slot;
}

Trial& TrialTable::operator[](size_t position) const {
  Trial*& trial = trials_[position];
  if (!trial) {
    trial = &unpacked_.emplace_back();
    unpack_(bytes().substr(offsets_[position]), *trial);
  }
  return *trial;
}

Trial* TrialTable::find(TrialId id) const {
  const uint32_t position = slots_[slot_of(id)].position;
  return position < kForgotten ? &(*this)[position] : nullptr;
}

void TrialTable::unpack_all() const {
  if (bytes_.empty()) return;
  for (size_t position = 0; position < size(); ++position) (*this)[position];
  std::string().swap(bytes_);
}

const Trial& TrialTable::peek_at(size_t position) const {
  if (trials_[position]) return *trials_[position];
  unpack_(bytes().substr(offsets_[position]), peeked_);
  return peeked_;
}

const Trial* TrialTable::peek(TrialId id) const {
  const uint32_t position = slots_[slot_of(id)].position;
  return position < kForgotten ? &peek_at(position) : nullptr;
}

std::optional<Status> TrialTable::done_status(TrialId id) const {
  const Slot& slot = slots_[slot_of(id)];
  if (slot.position >= kForgotten) return std::nullopt;
  const Trial* trial = trials_[slot.position];
  if (!trial) return slot.packed_status;
  return trial->is_done() ? std::optional(trial->status) : std::nullopt;
}

Trial& TrialTable::find_or_add(TrialId id) {
  Slot& slot = take_slot(id);
  if (slot.position < kForgotten) return (*this)[slot.position];
  slot.position = static_cast<uint32_t>(size());
  return add_forgotten();
}

void TrialTable::adopt(std::string bytes, Unpack unpack, size_t count) {
  bytes_ = std::move(bytes);
  unpack_ = unpack;
  make_room(count + 1);
  trials_.reserve(2 * count);
  offsets_.resize(count);
}

void TrialTable::add_packed(TrialId id, Status status, size_t offset) {
  take_slot(id) = {id, static_cast<uint32_t>(size()), status};
  offsets_[size()] = offset;
  trials_.push_back(nullptr);
}

Trial& TrialTable::add_forgotten() { return *trials_.emplace_back(&unpacked_.emplace_back()); }

bool TrialTable::is_forgotten(size_t position) const {
  return trials_[position] && slots_[slot_of(trials_[position]->def.id)].position != position;
}

}  // namespace onward
