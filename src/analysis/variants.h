#pragma once

#include "analysis/row.h"

namespace onward {

// The meaning of --by: the parameters whose values, taken together, say which variant a row belongs to.
class Variants {
 public:
  // `by` is a name, or several between commas. It throws for a name that is neither a parameter of some row
  // nor a field such as `scenario`.
  Variants(const std::string& by, const std::vector<Row>& rows);

  // Returns every name that `by` may mean, for a caller that has no rows yet.
  static Strings possible_names(const std::string& by);

  const Strings& names() const { return names_; }
  // Returns the row's variant: its value for one name, and a list of its values for several. Equal variants
  // have the same canonical text.
  Value of(const Row& row) const;

  // Returns the variant that a value of --baseline names, and throws unless there is exactly one among
  // `rows`. With several names, it has their values in order ("inductor,null") or by name
  // ("dynamo=inductor"), and may leave out those that are not needed.
  Value find(const std::string& baseline, const std::vector<Row>& rows) const;

 private:
  bool is_named_by(const Value& variant, const std::string& baseline) const;

  Strings names_;
};

}  // namespace onward
