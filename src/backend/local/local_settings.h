#pragma once

#include "spec/run_keys.h"

namespace onward {

// The spec's section `local`.
struct LocalSettings {
  bool share = true;
  bool wait_for_clean_gpus = false;
};

// Throws if the section is malformed.
LocalSettings read_local_settings(const YamlNode& section);

// Returns the back end's name and its section, for the spec's reader.
BackendKey local_backend_key();

}  // namespace onward
