#pragma once

#include <concepts>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/trial_id.h"
#include "base/units.h"

// The kinds of field that the codecs tell apart.
namespace onward {

template <class T>
concept Time = std::same_as<T, Duration> || std::same_as<T, Timestamp>;
template <class T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;
template <class T>
concept List = std::same_as<T, std::vector<typename T::value_type>>;
template <class T>
concept Map = std::same_as<T, std::map<std::string, typename T::mapped_type>>;
template <class T>
concept Boxed = requires(T box) {
  box.edit();
};
template <class T>
concept Named = std::is_enum_v<T> && !std::same_as<T, TrialId>;

}  // namespace onward
