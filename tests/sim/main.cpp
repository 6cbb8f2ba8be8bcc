// simulation FIRST COUNT   tries that many seeds, and exits 1 at the first that breaks a promise
// simulation SEED          tells all that happens with one

#include "base/text.h"
#include "run/backend_registry.h"
#include "world.h"

int main(int argc, char** argv) {
  using namespace onward;
  const auto first = argc > 1 ? parse_integer(argv[1]) : std::nullopt;
  const auto count = argc > 2 ? parse_integer(argv[2]) : 1;
  if (!first || !count) return fmt::print(stderr, "usage: simulation SEED [COUNT]\n"), 2;
  declare_backends_to_spec();
  sim::FaultCounts retry_counts;
  Hasher all;
  for (int64_t seed = *first; seed < *first + *count; ++seed) {
    try {
      all.add(sim::World(seed, argc == 2, retry_counts).live());
    } catch (const sim::Violation& violation) {
      fmt::print("Seed {0} breaks a promise: {1}\nTo see how: {2} {0}\n", seed, violation.what, argv[0]);
      return 1;
    }
  }
  for (const auto& [fault, times] : retry_counts) fmt::print("{:>10}  {}\n", with_commas(times), fault);
  fmt::print("Every promise held in {}. Digest: {}\n", count_of(*count, "seed"), to_hex(all.digest()));
}
