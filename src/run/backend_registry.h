#pragma once

#include "backend/backend_set.h"
#include "backend/backend_type.h"

// The back ends that this build has.
namespace onward {

const std::vector<BackendType>& all_backend_types();
Strings backend_names();

// Makes the back ends known to the spec's reader. Call it once, before any spec is loaded.
void declare_backends_to_spec();

// Configures the back end that the request's spec names.
std::unique_ptr<BackendConfig> configure_backend(const BackendRequest& request);

// Returns all back ends as one. New workers come from `config`, which is that of the back end `active`. With
// no config, the set only looks after the workers that the run has.
std::unique_ptr<BackendSet> open_backends(const RunFolder& run, const std::string& active,
                                          const BackendConfig* config, const PrintJobMessage& print);

// Asks every back end about the run's jobs.
JobListing list_jobs(const RunFolder& run);

}  // namespace onward
