#include "cli/wandb/hyperband.h"

#include <cmath>

#include "base/number.h"
#include "spec/nodes.h"
#include "spec/spec.h"

namespace onward {
namespace {

// W&B finds `count` brackets by dividing max_iter by eta again and again. This returns them in rising order.
std::vector<int64_t> hyperband_brackets(int64_t max_iter, int64_t count, double eta) {
  std::vector<int64_t> brackets;
  double bracket = static_cast<double>(max_iter) / eta;
  while (bracket >= 1 && std::ssize(brackets) < count) {
    brackets.insert(brackets.begin(), static_cast<int64_t>(bracket));
    bracket /= eta;
  }
  return brackets;
}

}  // namespace

std::string asha_for_hyperband(const YamlNode& node, SweepNotes& notes) {
  read_map(node, "early_terminate");
  read_choice(required(node, "early_terminate", "type", "hyperband"), "type", {"hyperband"});
  const double eta = sweep_number(node, "eta", 3);
  if (eta < 1.1) throw wrong_type(*node.find("eta"), "eta", "a number of 1.1 or more");
  const auto asha = [&](int64_t first) {
    return fmt::format("asha: {{min_steps: {}, factor: {}}}\n", first, spell_number(eta));
  };
  notes.add(
      node,
      "Hyperband becomes ASHA, which judges a trial once at each rung, and so may stop other trials than "
      "W&B would. A step is one wandb.log of the metric.");

  const YamlNode* min_iter = given(node, "min_iter");
  const YamlNode* max_iter = given(node, "max_iter");
  if (min_iter && !(max_iter && given(node, "s"))) {
    notes.add_other_keys(node, "type eta min_iter");
    return asha(read_integer(*min_iter, "min_iter", 1, kMaxSteps / 2));
  }
  if (!max_iter) throw node.place.error("Hyperband needs 'min_iter', or else 'max_iter' and 's'.");
  notes.add_other_keys(node, "type eta max_iter s");
  const int64_t steps = read_integer(*max_iter, "max_iter", 1, kMaxSteps);
  const int64_t count = read_integer(required(node, "max_iter", "s", "2"), "s", 1, 1000);
  const std::vector<int64_t> brackets = hyperband_brackets(steps, count, eta);
  if (brackets.empty()) {
    throw max_iter->place.error("'max_iter' is below 'eta', so nothing could be stopped.");
  }

  const double reach = static_cast<double>(brackets.front()) * std::pow(eta, brackets.size());
  if (reach != static_cast<double>(steps)) {
    Strings listed;
    for (const int64_t bracket : brackets) listed.push_back(std::to_string(bracket));
    notes.add(node,
              fmt::format("W&B's brackets are at {}, but ASHA's rungs are at {} times each power of {}.",
                          join(listed, ", "), brackets.front(), spell_number(eta)));
  }
  return fmt::format("steps: {}\n", steps) + asha(brackets.front());
}

}  // namespace onward
