#include "model/events.h"

#include "spec/repository.h"

namespace onward {

const Checkout* RunStarted::checkout_for(const Fields& params) const {
  const Value* revision = checkouts.empty() ? nullptr : find_field(params, kRevisionName);
  if (!revision) return nullptr;
  const auto found = std::ranges::find(checkouts, revision->spelling(), &Checkout::revision);
  return found == checkouts.end() ? nullptr : &*found;
}

LaunchSpec RunStarted::with_folders(LaunchSpec launch_spec, const Checkout* checkout) const {
  launch_spec.spec_dir = directory;
  if (!checkout) return launch_spec;
  launch_spec.snapshot = checkout->root;
  launch_spec.snapshot_of = snapshot_of;
  for (const std::string& name : git_location_variables()) {
    launch_spec.env.emplace(name, std::nullopt);
    if (launch_spec.service) launch_spec.service->env.emplace(name, std::nullopt);
  }
  // The Python that collected the tests runs them too, and no checkout has its virtual environment.
  Strings& arguments = launch_spec.command.arguments;
  if (launch_spec.is_test_suite && contains(arguments.front(), "/") && !arguments.front().starts_with('/')) {
    arguments.front().insert(0, "{{spec_dir}}/");
  }
  return launch_spec;
}

}  // namespace onward
