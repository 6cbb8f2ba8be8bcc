#pragma once

#include <memory>

namespace onward {

// A text or a list that is nearly always empty, in the room of a pointer. A run may hold millions.
template <class T>
class Seldom {
 public:
  Seldom() = default;
  Seldom(T value) : value_(value.empty() ? nullptr : std::make_unique<T>(std::move(value))) {}  // NOLINT
  Seldom(const Seldom& other) : Seldom(*other) {}
  Seldom(Seldom&&) noexcept = default;
  Seldom& operator=(Seldom other) noexcept {
    value_ = std::move(other.value_);
    return *this;
  }

  bool empty() const { return !value_ || value_->empty(); }
  const T& operator*() const { return value_ ? *value_ : kNothing; }
  const T* operator->() const { return &**this; }
  T& edit() { return *(value_ ? value_ : value_ = std::make_unique<T>()); }

 private:
  static inline const T kNothing{};

  std::unique_ptr<T> value_;
};

}  // namespace onward
