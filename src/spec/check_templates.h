#pragma once

#include "spec/spec.h"

namespace onward {

// Throws if some cell of the scenario could not fill the commands or `env` safely.
void check_templates(const YamlNode& node, const Scenario& scenario, Spec& spec);

// Does the same for `setup` or `on_finish`. They belong to no trial, so only `constants` can fill them.
void check_run_hook(const YamlNode& node, std::string_view key, const Fields& constants);

}  // namespace onward
