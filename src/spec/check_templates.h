#pragma once

#include "spec/spec.h"

namespace onward {

// Refuses a scenario in which some cell could not fill the commands or `env` safely.
void check_templates(const YamlNode& node, const Scenario& scenario, Spec& spec);

// `setup` and `on_finish` belong to no trial, so only `constants` can fill them.
void check_run_hook(const YamlNode& node, std::string_view key, const Fields& constants);

}  // namespace onward
