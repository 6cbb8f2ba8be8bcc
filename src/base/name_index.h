#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <string_view>
#include <vector>

#include "base/value.h"

namespace onward {

// Finds items by name in a vector that may be long, for callers that look up many names. The vector must
// outlive the index, and keep its names and their order. Any thread may call it.
template <class Item, auto kName = &Item::name>
class NameIndex {
 public:
  explicit NameIndex(const std::vector<Item>& items) : items_(&items) {
    if (items.size() <= kMaxScanned) return;
    order_.resize(items.size());
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::stable_sort(order_, {}, name_at());
  }

  // Returns the first item of this name, or null.
  const Item* find(std::string_view name) const {
    if (order_.empty()) {
      const auto found = std::ranges::find(*items_, name, kName);
      return found == items_->end() ? nullptr : &*found;
    }
    const auto found = std::ranges::lower_bound(order_, name, {}, name_at());
    return found != order_.end() && name_at()(*found) == name ? &(*items_)[*found] : nullptr;
  }

 private:
  static constexpr size_t kMaxScanned = 32;

  auto name_at() const {
    return [this](uint32_t position) { return std::string_view((*items_)[position].*kName); };
  }

  const std::vector<Item>* items_;
  std::vector<uint32_t> order_;  // positions, sorted by name; empty if the vector is short
};

// A NameIndex over Fields that returns the values. It is a faster find_field for many look-ups.
class FieldIndex {
 public:
  explicit FieldIndex(const Fields& fields) : index_(fields) {}

  const Value* find(std::string_view name) const {
    const Field* field = index_.find(name);
    return field ? &field->value : nullptr;
  }

 private:
  NameIndex<Field> index_;
};

}  // namespace onward
