#pragma once

#include "spec/spec.h"

namespace onward {

// What a key can see when it is read in the loader's second pass. By then every scenario's parameters are
// known, and so are this scenario's launch keys and training keys.
struct ScenarioContext {
  const YamlNode& node;  // The scenario, merged with the base.
  Scenario& scenario;
  Spec& spec;
  const SpecFolder* folder;  // It is null for a spec from a journal, which holds its own files.
};

}  // namespace onward
