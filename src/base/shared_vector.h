#pragma once

#include <memory>
#include <vector>

namespace onward {

// A copy-on-write vector: copies share their items until one of them is edited. A thousand scenarios that
// inherit a long list thus hold it once. Several threads may read it, but only one may edit it or its copies.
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

  // Returns an address that is the same for copies that still share their items. It is null if none were ever
  // set.
  const void* identity() const { return items_.get(); }

  // Returns the items for changing, and copies them first if they are shared.
  std::vector<Item>& edit() {
    if (items_.use_count() != 1) items_ = std::make_shared<std::vector<Item>>(get());
    return *items_;
  }

 private:
  std::shared_ptr<std::vector<Item>> items_;
};

}  // namespace onward
