#pragma once

#include <memory>

namespace onward {

// Holds a string or a vector that is nearly always empty, in the space of one pointer, since a run may hold
// millions. Reading an unset one gives an empty T. It is as thread-safe as T is.
template <class T>
class CompactOptional {
 public:
  CompactOptional() = default;
  CompactOptional(T value)
      : value_(value.empty() ? nullptr : std::make_unique<T>(std::move(value))) {}  // NOLINT
  CompactOptional(const char* text) : CompactOptional(T(text)) {}                   // NOLINT
  CompactOptional(const CompactOptional& other) : CompactOptional(*other) {}
  CompactOptional(CompactOptional&&) noexcept = default;
  CompactOptional& operator=(CompactOptional other) noexcept {
    value_ = std::move(other.value_);
    return *this;
  }

  bool empty() const { return !value_ || value_->empty(); }
  const T& operator*() const { return value_ ? *value_ : kNothing; }
  const T* operator->() const { return &**this; }
  // Returns the value for changing, and allocates it first if need be.
  T& edit() { return *(value_ ? value_ : value_ = std::make_unique<T>()); }

 private:
  static inline const T kNothing{};

  std::unique_ptr<T> value_;
};

}  // namespace onward
