// simulation FIRST COUNT   runs that many seeds. It exits 1 at the first that violates an invariant, and 3 if
//                          some kind of event occurred in none.
// simulation SEED          runs one seed, and prints its trace.

#include "run/backend_registry.h"
#include "simulation.h"

int main(int argc, char** argv) {
  using namespace onward;
  const auto first = argc > 1 ? parse_integer(argv[1]) : std::nullopt;
  const auto count = argc > 2 ? parse_integer(argv[2]) : 1;
  if (!first || !count) return fmt::print(stderr, "usage: simulation SEED [COUNT]\n"), 2;
  const bool is_replay = argc == 2;
  declare_backends_to_spec();

  sim::Coverage coverage;
  Hasher all_traces;
  for (int64_t seed = *first; seed < *first + *count; ++seed) {
    try {
      all_traces.add(sim::Simulation(seed, is_replay, coverage).run());
    } catch (const sim::Violation& violation) {
      fmt::print("Seed {0} violates an invariant: {1}\nTo see how: {2} {0}\n", seed, violation.what, argv[0]);
      return 1;
    }
  }
  coverage.print();
  fmt::print("Every invariant held in {}. Digest: {}\n", count_of(*count, "seed"),
             to_hex(all_traces.digest()));
  const Strings missing = coverage.missing_events();
  if (is_replay || missing.empty()) return 0;
  fmt::print("These kinds of event never occurred: {}.\n", join(missing, ", "));
  return 3;
}
