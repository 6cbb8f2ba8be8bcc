#include "spec/run_keys.h"

#include "spec/check_templates.h"
#include "spec/revision_keys.h"
#include "spec/value_types.h"

namespace onward {
namespace {

std::vector<BackendKey>& declared_backends() {
  static std::vector<BackendKey> backends;
  return backends;
}

void read_on_finish(Spec& spec, const YamlNode& node) {
  check_run_hook(node, "on_finish", spec.constants);
  spec.on_finish = read_command(node, "on_finish");
}

Keys<Spec> run_keys() {
  Strings backends;
  for (const BackendKey& backend : declared_backends()) backends.push_back(backend.info.name);
  return {
      {"parallel", takes::count(1, kMaxParallel), &Spec::parallel, "Trials at a time"},
      {"snapshot", takes::flag(), &Spec::snapshot,
       "Whether trials run from a copy of the code, taken when the run starts"},
      {"order", takes::choice({"listed", "shuffled"}),
       [](Spec& spec, size_t order) { spec.is_shuffled = order == 1; },
       "Whether each round of repeats is in the spec's order, or in a new seeded one"},
      {"on_finish", takes::scalar_or_list(), read_on_finish,
       "Runs when the run ends, with ONWARD_RUN and ONWARD_EXIT_CODE set"},
      {"backend", takes::choice(backends),
       [backends](Spec& spec, size_t position) { spec.backend = backends[position]; }, "Where trials run"}};
}

}  // namespace

void declare_backends(std::vector<BackendKey> backends) { declared_backends() = std::move(backends); }

std::vector<KeyInfo> run_key_infos() {
  std::vector<KeyInfo> infos = run_keys().infos();
  infos.insert(infos.end(), revision_keys().infos().begin(), revision_keys().infos().end());
  infos.push_back({"scenarios", takes::map_of(R"($ref: "#/definitions/scenario")").schema,
                   "Named variants. The base does not run by itself."});
  for (const BackendKey& backend : declared_backends()) {
    if (!backend.info.schema.empty()) infos.push_back(backend.info);
  }
  return infos;
}

void read_run_keys(const YamlNode& root, Spec& spec) {
  if (const YamlNode* params = given(root, "params")) spec.constants = params->value().children();
  run_keys().read(root, spec);
  for (const auto& [info, check, is_remote] : declared_backends()) {
    if (spec.backend == info.name) spec.runs_on_this_host = !is_remote;
    const YamlNode* section = given(root, info.name);
    if (!section) continue;
    // A section is checked even when it is not used, so that a trial run on a laptop finds its mistakes.
    check(*section, spec.notes);
    if (spec.backend == info.name) spec.backend_settings = *section;
    if (given(root, "backend") || spec.backend == info.name) continue;
    spec.notes.push_back(
        fmt::format("{0}: trials run on this machine, unless you add 'backend: {1}' or --backend {1}.",
                    section->place.label(), info.name));
  }
}

}  // namespace onward
