#pragma once

#include <map>

#include "context.h"
#include "spec/cells.h"

namespace onward::sim {

// The one parameter that is a constant in every spec, and that an edit can change.
constexpr std::string_view kConstant = "size";

// The YAML of one experiment, which can be edited. It is a template with variables such as `$steps`, each of
// which has a few values, so a later edit often takes an earlier one back.
class SpecFile {
 public:
  // The seed chooses the experiment. The context must outlive the object.
  SpecFile(uint64_t seed, Context& context);

  std::string text() const;
  // Changes one variable. With `outdates_results`, that is the command or the constant.
  void edit(bool outdates_results);

 private:
  Context& context_;
  std::string template_;
  std::map<std::string, Strings> variables_;  // The first value of each is in force.
};

// Returns the only scenario of a SpecFile's spec.
inline const Scenario& scenario_of(const Spec& spec) { return spec.scenarios.front(); }

}  // namespace onward::sim
