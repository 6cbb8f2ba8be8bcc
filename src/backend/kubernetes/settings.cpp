#include "backend/kubernetes/settings.h"

#include "backend/kubernetes/manifest_tree.h"
#include "backend/pilots/cluster_config.h"
#include "base/pattern.h"
#include "spec/overlay.h"
#include "spec/value_types.h"

namespace onward::kubernetes {
namespace {

std::string read_absolute_path(const YamlNode& node, std::string_view key) {
  std::string path = one_line_type().read(node, key);
  while (path.size() > 1 && path.ends_with('/')) path.pop_back();
  if (!path.starts_with('/')) throw wrong_type(node, key, "an absolute path");
  return path;
}

const Keys<VolumeMount>& volume_keys() {
  const ValueType<std::string> path{takes::text().schema, read_absolute_path};
  static const Keys<VolumeMount> keys{
      {"claim", one_line_type(), &VolumeMount::claim, "The name of a PersistentVolumeClaim"},
      {"host", path, &VolumeMount::host, "A path on the node"},
      {"path", path, &VolumeMount::path, "Where pods see it. The default is `host`."},
      {"read_only", takes::flag(), &VolumeMount::is_read_only, "Whether pods may only read it"}};
  return keys;
}

void read_volumes(Settings& settings, const YamlNode& list) {
  for (const YamlNode* item : read_items(list)) {
    VolumeMount volume;
    if (item->is_map()) volume_keys().read_section(*item, "volumes", volume);
    if (volume.path.empty()) volume.path = volume.host;
    if (volume.claim.empty() == volume.host.empty() || volume.path.empty()) {
      throw item->place.error("a volume is either {claim: NAME, path: PATH} or {host: PATH, path: PATH}.");
    }
    if (std::ranges::count(settings.volumes, volume.path, &VolumeMount::path) > 0) {
      throw item->place.error(fmt::format("two volumes have the path {}.", volume.path));
    }
    settings.volumes.push_back(std::move(volume));
  }
}

void refuse_key(const YamlNode& map, std::string_view key, std::string_view why) {
  if (const YamlNode* value = map.find(key)) {
    throw value->place.error(fmt::format("{} cannot be set: {}.", key, why));
  }
}

void read_pod(Settings& settings, const YamlNode& node) {
  const std::string any_map = takes::any_map().schema;
  check_keys(node, "pod", {{"metadata", any_map, ""}, {"spec", any_map, ""}});
  for (const YamlEntry& entry : node.entries) read_map(entry.node, entry.key);
  settings.pod = node;
  YamlNode* spec = settings.pod.find("spec");
  if (!spec) return;
  refuse_key(*spec, "restartPolicy", "Onward replaces a pod itself");
  YamlNode* containers = spec->find("containers");
  if (!containers) return;
  if (!containers->is_list()) throw wrong_type(*containers, "containers", "a list");
  for (YamlEntry& entry : containers->entries.edit()) {
    YamlNode& container = entry.node;
    read_map(container, "containers");
    const YamlNode* name = given(container, "name");
    if (name && name->text != kContainerName && given(container, "image")) {
      settings.notes.push_back(
          fmt::format("{}: trials do not run in the container '{}', which is a sidecar because it has an "
                      "image. A sidecar keeps a pod "
                      "from ending by itself, unless it is an init container with 'restartPolicy: Always'.",
                      container.place.label(), name->text));
      continue;
    }
    for (const char* key : {"command", "args"}) {
      refuse_key(container, key, "the pod runs Onward's worker, which runs 'command'");
    }
    set_key(container, "name", Value::text(kContainerName), container.place);
  }
}

void read_namespace(Settings& settings, const YamlNode& node) {
  static const Pattern label("^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$");
  settings.namespace_name = read_text(node, "namespace");
  if (!label.is_in(settings.namespace_name)) {
    throw wrong_type(node, "namespace", "a name of lower-case letters, digits and dashes");
  }
}

}  // namespace

std::string Settings::describe_hardware() const {
  const YamlNode* selector = node_at(pod, {"spec", "nodeSelector"});
  const std::string nodes = selector ? describe_params(selector->value().children()) : "";
  return fmt::format("any {} in Kubernetes{}",
                     gpu_resource == Settings().gpu_resource ? "node" : gpu_resource,
                     nodes.empty() ? "" : " with " + nodes);
}

const Keys<Settings>& settings_keys() {
  static const Keys<Settings> keys{
      {"image", one_line_type(), &Settings::image, "The image that trials run in"},
      {"context", one_line_type(), &Settings::context, "As for kubectl"},
      {"namespace", node_type(takes::text().schema), read_namespace, "As for kubectl"},
      {"max_pods", takes::count(1, kMaxParallel), &Settings::max_pods, "Pods pending or running at once"},
      {"volumes", takes::section_or_list(volume_keys().type()), read_volumes,
       "What pods mount. One must hold the run folder, at the same path."},
      {"pod", takes::any_map(), read_pod, "Is merged into the template of each pod"},
      {"idle", takes::duration_from("1s"), &Settings::idle, "How long a pod waits for work"},
      {"start_timeout", takes::duration_from("1s"), &Settings::start_timeout,
       "How long an error may keep a pod from starting"},
      {"gpu_resource", one_line_type(), &Settings::gpu_resource,
       "The name under which the cluster offers GPUs"},
      {"gpu_memory", gpu_memory_type(), &Settings::gpu_memory_bytes,
       "The gpu_memory_bytes of skip_if, such as 80G"}};
  return keys;
}

Settings read_settings(const YamlNode& node) {
  Settings settings;
  for (const YamlEntry& entry : node.entries) {
    if (is_one_of(entry.key,
                  "nodeSelector tolerations affinity serviceAccountName imagePullSecrets priorityClassName "
                  "containers")) {
      throw entry.place.error(
          fmt::format("'{0}' belongs to the pod, as in: pod: {{spec: {{{0}: ...}}}}", entry.key));
    }
  }
  settings_keys().read_section(node, kBackendName, settings);
  if (contains(settings.image, "{{")) {
    throw node.find("image")->place.error("a run has one image, so it cannot have a placeholder.");
  }
  return settings;
}

}  // namespace onward::kubernetes
