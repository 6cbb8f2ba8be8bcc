#pragma once

#include <optional>

#include "spec/analysis_keys.h"

// `search`, `asha` and `pbt`, as a spec gives them.
namespace onward {

constexpr uint32_t kMaxSearched = 1'000'000;

// The values that one parameter may take.
struct Domain {
  std::string name;
  std::vector<Value> choices;  // empty for a range
  double low = 0;
  double high = 0;
  double step = 0;  // 0: any number
  bool is_log = false;

  bool is_choice() const { return !choices.empty(); }
};
using Space = std::vector<Domain>;

enum class Method : uint8_t { random, sobol, tpe };

struct Search {
  Method method = Method::random;
  uint32_t trials = 0;  // for each cell of the matrix
  Space space;
  uint64_t fingerprint = 0;  // of the method and the space
};

struct Asha {
  int64_t min_steps = 1;
  double factor = 4;
};

struct Pbt {
  int64_t interval = 1;
  int64_t burn_in = 0;
  double quantile = 0.25;
  double resample = 0.25;
  std::vector<double> factors{0.8, 1.2};
  bool sync = false;
  Space mutate;
};

Search read_search(const YamlNode& node);
Asha read_asha(const YamlNode& node);
Pbt read_pbt(const YamlNode& node);

}  // namespace onward
