#pragma once

#include <memory>
#include <vector>

namespace onward {

// A vector whose copies share their items until one of them is edited. A thousand scenarios that inherit a
// long list thus hold it once. Several threads may read one, but only one may edit it or its copies.
template <class Item>
class SharedVector {
 public:
  SharedVector() = default;
  SharedVector(std::vector<Item> items)  // NOLINT
      : items_(std::make_shared<std::vector<Item>>(std::move(items))) {}

  const std::vector<Item>& get() const {
    static const std::vector<Item> none;
    return items_ ? *items_ : none;
  }
  operator const std::vector<Item>&() const { return get(); }  // NOLINT
  auto begin() const { return get().begin(); }
  auto end() const { return get().end(); }
  size_t size() const { return get().size(); }
  bool empty() const { return get().empty(); }
  const Item& operator[](size_t index) const { return get()[index]; }

  // The same for the copies that still share their items, and null for a vector that never had any.
  const void* identity() const { return items_.get(); }

  std::vector<Item>& edit() {
    if (items_.use_count() != 1) items_ = std::make_shared<std::vector<Item>>(get());
    return *items_;
  }

 private:
  std::shared_ptr<std::vector<Item>> items_;
};

}  // namespace onward
