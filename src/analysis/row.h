#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/expression.h"
#include "base/status.h"
#include "base/trial_id.h"

namespace onward {

// One trial's result. It has the same fields whatever its status; what is unknown is null.
struct Row {
  TrialId trial{};
  std::string scenario;
  Fields params;
  uint32_t repeat = 0;
  Status status = Status::pending;
  uint64_t attempts = 0;
  std::optional<int> exit_code;
  std::optional<int> signal;
  std::string evidence;
  std::string host;
  std::string accelerator_model;
  Fields metrics;
  bool in_spec = true;

  // The fields beside `params` and `metrics`, in the order in which they are printed.
  static const Strings& field_names();
  Value field(std::string_view name) const;

  // A name in `condition` is a parameter, else a field, else a metric, else null.
  bool satisfies(const Expression& condition) const;

  Fields to_fields() const;
};

Value text_or_null(std::string_view text);
Value integer_or_null(std::optional<int> number);

// The names that `rows` have, each once, in the order in which they first appear.
Strings names_in(const std::vector<Row>& rows, Fields Row::*section);

// Warnings that many trials may share, gathered so that each kind is told once.
class Warnings {
 public:
  void add(const std::string& kind, std::string example);
  Strings lines() const;

 private:
  struct Kind {
    std::string example;
    uint64_t count = 0;
  };
  std::map<std::string, Kind> kinds_;
};

}  // namespace onward
