#pragma once

#include <string>
#include <vector>

#include "base/json.h"
#include "base/text.h"

namespace onward::kubernetes {

// A place in a JSON document that may be missing, as most fields of a Kubernetes object may. All that is
// under a missing place is missing too. The document must outlive it.
class JsonPath {
 public:
  explicit JsonPath(const json::Node* node = nullptr) : node_(node) {}

  JsonPath operator[](std::string_view key) const { return JsonPath(node_ ? node_->find(key) : nullptr); }
  bool exists() const { return node_ && node_->kind != json::Kind::null; }
  std::string text() const { return std::string(exists() ? node_->text : ""); }
  int64_t integer() const { return parse_integer(text()).value_or(0); }

  std::vector<JsonPath> items() const {
    std::vector<JsonPath> items;
    if (!node_) return items;
    for (const json::Node& item : *node_) items.emplace_back(&item);
    return items;
  }

  // Returns the first item whose `key` has this value.
  JsonPath item_with(std::string_view key, std::string_view value) const {
    for (const JsonPath& item : items()) {
      if (item[key].text() == value) return item;
    }
    return JsonPath();
  }

 private:
  const json::Node* node_;
};

}  // namespace onward::kubernetes
