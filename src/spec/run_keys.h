#pragma once

#include "spec/key.h"
#include "spec/spec.h"

// The keys that apply to a whole run, and that a scenario may not have.
namespace onward {

// What the spec's reader needs to know of a back end.
struct BackendKey {
  // Its name is a value of `backend`, and also names its section. The schema is empty if it has no section.
  KeyInfo info;
  // Throws if the section is malformed, and may add notes about it.
  std::function<void(const YamlNode& section, Strings& notes)> check;
  // Whether trials run on other hosts, so that this host's GPUs are no part of their identity.
  bool is_remote = false;
};

// Makes back ends known to the reader, which lies below them and so cannot ask for them. Call it once, before
// any spec is loaded and before any thread starts.
void declare_backends(std::vector<BackendKey> backends);

std::vector<KeyInfo> run_key_infos();
// Reads all run keys but `scenarios`, `revisions` and `build`.
void read_run_keys(const YamlNode& root, Spec& spec);

}  // namespace onward
