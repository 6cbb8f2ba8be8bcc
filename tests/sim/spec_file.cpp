#include "spec_file.h"

#include <algorithm>

namespace onward::sim {
namespace {

// SimulatedTrial says what each parameter makes a trial do.
std::string template_for(uint64_t seed) {
  static const std::string common =
      "command: $command\nparallel: $parallel\nbackend: $backend\nreuse: $reuse\nslurm: {slots: $slots}\n";
  static const std::string scored = common + "objective: {metric: score, goal: $goal}\n";
  static const std::string training =
      scored + "steps: $steps\ncheckpoints: {keep: $keep, keep_best: $best}\n";
  static const std::string members = "matrix: {quality: [1, 5, 9, $last]}\n";
  static const std::string space = "space: {quality: {uniform: $range}}}\n";
  static const std::string service =
      "params: {size: $size}\norder: $order\nservice: {command: 'serve {{model}} {{service_port}}'}\n";
  static const std::string mutate = "mutate: {quality: {uniform: [1, 20]}}}\n";
  static const Strings templates{
      common +
          "params: {size: $size}\nmatrix: {outcome: [ok, slow, fails, oom, crowded]}\n"
          "resources: {cpus: 1}\nrepeat: $few\nretries: 1\nwarmup: 1\nskip_if: [\"repeat = $skipped\"]\n",
      common + "params: {size: $size}\nrepeat: $many\n",
      scored + "params: {size: $size}\ninclude: [{quality: 6}]\n" +
          "search: {method: $method, trials: $trials, start: [{quality: 8}], " +
          "space: {quality: {uniform: $range}, extra: {choice: [1, 2], when: quality > 7}}}\n",
      training + "params: {size: $size, quality: 7}\nmatrix: {save_every: [3, 5], obeys_stop: [0, 1]}\n",
      training +
          "params: {size: $size, save_every: 4}\nmatrix: {quality: [5, 1, 9, 3, $last]}\n"
          "asha: {min_steps: 2, factor: 2}\n",
      training + "params: {size: $size, save_every: 2}\nasha: {min_steps: 2, factor: 2}\n" +
          "search: {method: $method, trials: 5, " + space,
      training + members + "params: {size: $size, obeys_stop: 1}\npbt: {interval: 4, sync: true, " + mutate,
      training + members + "params: {size: $size, save_every: 2, obeys_stop: 1}\npbt: {interval: 2, " +
          mutate,
      training + "params: {size: $size, save_every: 5}\nsearch: {method: $method, trials: 4, " + space +
          "pbt: {interval: 2, " + mutate,
      scored + "params: {size: $size}\nconstraints: [score < $last]\nconfirm: {top: $few, repeat: 2}\n" +
          "search: {method: $method, trials: 8, " + space,
      common + "params: {size: $size}\nmatrix: {fits: [3, $last]}\n" +
          "search: {method: largest, space: {batch: {int: $range}}}\n",
      common + service + "resources: {cpus: 1}\n" +
          "matrix: {outcome: [ok, slow, fails], model: [small, huge, $last]}\nrepeat: $few\nretries: 1\n",
      common + "params: {size: $size}\norder: $order\nmatrix: {quality: [5, $last], spread: [0, 1, 40]}\n" +
          "repeat: {min: $few, max: $steps, precision: $share, metric: score}\n",
  };
  return templates[seed % templates.size()];
}

}  // namespace

SpecFile::SpecFile(uint64_t seed, Context& context)
    : context_(context),
      template_(template_for(seed)),
      variables_{{"$command", {"x", "y", "z"}},
                 {"$size", {"1", "2"}},
                 {"$parallel", {"1", "2", "3"}},
                 {"$backend", {"local", "slurm", "kubernetes"}},
                 {"$slots", {"1", "2", "node"}},
                 {"$reuse", {"false", "true"}},
                 {"$goal", {"max", "min"}},
                 {"$steps", {"9", "12"}},
                 {"$keep", {"1", "2"}},
                 {"$best", {"0", "1", "2"}},
                 {"$last", {"7", "13"}},
                 {"$order", {"listed", "shuffled"}},
                 {"$share", {"0.02", "0.05"}},
                 {"$few", {"2", "3"}},
                 {"$many", {"30", "50"}},
                 {"$skipped", {"1", "9"}},
                 {"$method", {"random", "sobol", "tpe", "gp"}},
                 {"$trials", {"12", "15"}},  // TPE learns only after its first ten points.
                 {"$range", {"[1, 12]", "[5, 20]"}}} {
  std::erase_if(variables_, [&](const auto& variable) { return !contains(template_, variable.first); });
  for (auto& [name, values] : variables_) std::swap(values.front(), values[context.below(values.size())]);
}

std::string SpecFile::text() const {
  std::string text = template_;
  for (const auto& [name, values] : variables_) text = replace_all(text, name, values.front());
  return text;
}

void SpecFile::edit(bool outdates_results) {
  auto& [name, values] =
      outdates_results ? *variables_.find(context_.one_in(2) ? "$command" : "$size")
                       : *std::next(variables_.begin(), static_cast<int>(context_.below(variables_.size())));
  std::swap(values.front(), values[1 + context_.below(values.size() - 1)]);
}

}  // namespace onward::sim
