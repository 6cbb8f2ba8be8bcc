#pragma once

#include <functional>
#include <memory>

#include "backend/backend.h"
#include "hardware/inventory.h"
#include "scheduler/selection.h"
#include "spec/run_keys.h"
#include "store/run_folder.h"

// What a kind of back end provides. To add one, give it a folder here, and list its BackendType in
// run/backend_registry.cpp.
namespace onward {

// Prints a line about the back end's jobs while the run goes on. A warning starts with "warning: ".
using PrintJobMessage = std::function<void(const std::string&)>;

// What a back end is configured with.
struct BackendRequest {
  const Spec& spec;
  const std::vector<const Scenario*>& scenarios;  // The selected ones.
  RunLayout layout;
  std::string directory;  // Trials start here.
};

// A back end as one start of a run has configured it: what it offers to trials, and how to make the two
// objects that a coordinator needs of it. To make one starts nothing and writes nothing, so `onward plan`
// makes one too. Only the main thread may use it.
class BackendConfig {
 public:
  virtual ~BackendConfig() = default;

  // The state must outlive the placer.
  virtual std::unique_ptr<Placer> make_placer(const State& state) const = 0;
  // The run and this object must outlive the back end.
  virtual std::unique_ptr<Backend> make_backend(const RunFolder& run, PrintJobMessage print) const = 0;

  // Readies this host for the scenarios that have work. It is called before the first worker starts.
  virtual void prepare_host(const std::vector<const Scenario*>& /*scenarios*/) const {}
  // Returns the shape of the job that it would ask for to run a trial with these needs.
  virtual Shape shape_for(const ResourceRequest& needs) const { return Shape::of(needs); }
  // Returns what it would submit to get a worker of this shape, for `onward plan`. It is empty if nothing.
  virtual std::string submission_for(const Shape& /*shape*/) const { return ""; }

  Inventory inventory;                // Its warnings are for the user.
  Strings notes;                      // These are for the user too.
  uint32_t parallel = 1;              // At most this many trials run at a time.
  std::string parallel_in_words;      // For example "4 at a time". It may be empty.
  bool undeclared_run_alone = false;  // See Selection.
  std::string image;                  // Trials run in this image. It is empty if they run in none.
  bool submits_manifests = false;     // submission_for() gives a manifest, and not a batch script.
};

// A back end's jobs as its cluster lists them now, for `onward status`.
struct JobListing {
  std::vector<Fields> jobs;
  Strings lines;
};

// One kind of back end, as the registry holds it.
struct BackendType {
  BackendKey key;  // Its name, and its section of the spec.
  // Configures it for a start at which the spec names it. It throws if the settings cannot work.
  std::function<std::unique_ptr<BackendConfig>(const BackendRequest&)> configure;
  // Makes a back end that is never asked to add a worker, and only looks after those of earlier starts.
  std::function<std::unique_ptr<Backend>(const RunFolder&, PrintJobMessage)> attach;
  std::function<JobListing(const RunFolder&)> list_jobs = [](const RunFolder&) { return JobListing(); };

  const std::string& name() const { return key.info.name; }
};

}  // namespace onward
