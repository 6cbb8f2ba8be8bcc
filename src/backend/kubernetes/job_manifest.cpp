#include "backend/kubernetes/job_manifest.h"

#include "backend/kubernetes/manifest_tree.h"
#include "backend/pilots/program_copy.h"
#include "base/hash.h"
#include "base/path.h"
#include "os/processes.h"
#include "worker/pod.h"

namespace onward::kubernetes {
namespace {

using std::chrono::seconds;

// A Job whose coordinator is gone stays for a day, so that the next one can still learn why its pod ended.
constexpr std::string_view kJob = R"(
apiVersion: batch/v1
kind: Job
metadata: {{name: {}}}
spec: {{{}, ttlSecondsAfterFinished: 86400}}
)";

// With a limit for each index, one pod's end leaves the others running, so that the first can report the
// cause.
constexpr std::string_view kIndexed =
    "completionMode: Indexed, completions: {0}, parallelism: {0}, backoffLimitPerIndex: 0";

// The pod runs as the coordinator's user, because each removes files that the other has written. PyTorch's
// data loaders and NCCL need more of /dev/shm than the 64 MiB that a container has by default.
constexpr std::string_view kPod = R"(
metadata:
  labels: {{app.kubernetes.io/managed-by: onward, {run_label}: "{run}"}}
spec:
  restartPolicy: Never
  terminationGracePeriodSeconds: {grace}
  securityContext: {{runAsUser: {user}, runAsGroup: {group}}}
  containers:
    - name: {container}
      image: {image}
      command: {command}
      workingDir: {directory}
      terminationMessagePolicy: FallbackToLogsOnError
      env:
        - {{name: {pod}, valueFrom: {{fieldRef: {{fieldPath: metadata.name}}}}}}
        - {{name: {node}, valueFrom: {{fieldRef: {{fieldPath: spec.nodeName}}}}}}
        - {{name: {address}, valueFrom: {{fieldRef: {{fieldPath: status.podIP}}}}}}
      volumeMounts: [{{name: onward-shm, mountPath: /dev/shm}}]
  volumes: [{{name: onward-shm, emptyDir: {{medium: Memory}}}}]
)";

constexpr std::string_view kSpread = R"(
affinity:
  podAntiAffinity:
    preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 100
        podAffinityTerm:
          topologyKey: kubernetes.io/hostname
          labelSelector: {{matchLabels: {{batch.kubernetes.io/job-name: {}}}}}
)";

template <class... Args>
void add_to(YamlNode& node, fmt::format_string<Args...> text, Args&&... args) {
  merge_manifest(node, parse_manifest(fmt::format(text, std::forward<Args>(args)...)));
}

YamlNode& own_container(YamlNode& pod) {
  return make_node_at(pod, {"spec", "containers"}).entries.edit().front().node;
}

void add_volumes(YamlNode& pod, const std::vector<VolumeMount>& volumes) {
  for (size_t index = 0; index < volumes.size(); ++index) {
    const VolumeMount& volume = volumes[index];
    // With a type, a path that a node lacks is an error, and not a new empty folder.
    const bool is_file =
        !volume.host.empty() && os::disk().size(volume.host) && !os::disk().is_folder(volume.host);
    const std::string source =
        volume.host.empty()
            ? fmt::format("persistentVolumeClaim: {{claimName: {}}}", json::quoted(volume.claim))
            : fmt::format("hostPath: {{path: {}, type: {}}}", json::quoted(volume.host),
                          is_file ? "File" : "Directory");
    // A pod that names one claim in two volumes never starts.
    const auto first = std::ranges::find_if(volumes, [&](const VolumeMount& other) {
      return other.claim == volume.claim && other.host == volume.host;
    });
    const auto number = first - volumes.begin() + 1;
    add_to(pod, "spec: {{volumes: [{{name: onward-{}, {}}}]}}", number, source);
    add_to(own_container(pod), "volumeMounts: [{{name: onward-{}, mountPath: {}{}}}]", number,
           json::quoted(volume.path), volume.is_read_only ? ", readOnly: true" : "");
  }
}

void add_resources(YamlNode& container, const Shape& shape, const std::string& gpu_resource) {
  Strings amounts;
  if (shape.cpu_shares % kWhole != 0) {
    amounts.push_back(fmt::format("cpu: {}m", shape.cpu_shares));
  } else if (shape.cpu_shares > 0) {
    amounts.push_back(fmt::format("cpu: {}", shape.cpu_shares / kWhole));
  }
  if (shape.memory_mib > 0) amounts.push_back(fmt::format("memory: {}Mi", shape.memory_mib));
  if (shape.gpus > 0) amounts.push_back(fmt::format("{}: {}", json::quoted(gpu_resource), shape.gpus));
  if (!amounts.empty()) {
    add_to(container, "resources: {{requests: {{{0}}}, limits: {{{0}}}}}", join(amounts, ", "));
  }
}

// A node may match any one of the terms, so each term must rule the nodes out.
void exclude_nodes(YamlNode& pod, const Strings& nodes) {
  if (nodes.empty()) return;
  YamlNode& terms =
      make_node_at(pod, {"spec", "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution",
                         "nodeSelectorTerms"});
  if (terms.entries.empty()) terms = parse_manifest("[{}]");
  for (YamlEntry& term : terms.entries.edit()) {
    for (const std::string& node : nodes) {
      add_to(term.node, "matchFields: [{{key: metadata.name, operator: NotIn, values: [{}]}}]",
             json::quoted(node));
    }
  }
}

}  // namespace

std::string run_label(const std::string& run_folder) { return to_hex(hash_bytes(run_folder)); }

Duration grace_period_of(const Spec& spec) {
  Duration longest{};
  for (const Scenario& scenario : spec.scenarios) {
    // The command may use up one `grace`, and its `after` hook another.
    longest = std::max(longest, scenario.launch_spec.checkpoints.wait + 2 * scenario.launch_spec.grace);
  }
  return std::chrono::ceil<seconds>(longest + spec.teardown_time()) + kWaitForCause + seconds(5);
}

JobManifest::JobManifest(Settings settings, const BackendRequest& request)
    : settings_(std::move(settings)),
      layout_(request.layout),
      directory_(request.directory),
      grace_period_(grace_period_of(request.spec)),
      program_(program_copy_path(layout_.kubernetes_dir())) {
  YamlNode any_pod = pod({}, "", "");
  image_ = make_node_at(own_container(any_pod), {"image"}).text;
  if (image_.empty()) {
    throw bad_input("the back end 'kubernetes' needs an image, as in: kubernetes: {{image: python:3.12}}");
  }
  const std::optional<YamlNode> mount = mount_of(layout_.root());
  const YamlNode* read_only = mount ? mount->find("readOnly") : nullptr;
  if (!mount || (read_only && read_only->value().is_true())) {
    throw bad_input(
        "pods must be able to write to the run folder {}, but {}. Add a shared volume at the same path, as "
        "in "
        "volumes: [{{claim: shared, path: /data}}], or choose another folder with --dir.",
        layout_.root(), mount ? "its volume is read-only" : "none of kubernetes.volumes holds it");
  }
}

std::optional<YamlNode> JobManifest::mount_of(const std::string& path) const {
  YamlNode any_pod = pod({}, "", "");
  std::map<std::string, YamlNode> holders;
  for (const YamlEntry& mount : make_node_at(own_container(any_pod), {"volumeMounts"}).entries) {
    const YamlNode* at = mount.node.find("mountPath");
    const std::string folder = !at ? "" : at->text.ends_with('/') ? at->text : at->text + "/";
    if (at && (path + "/").starts_with(folder)) holders[folder] = mount.node;
  }
  return holders.empty() ? std::nullopt : std::optional(holders.rbegin()->second);
}

YamlNode JobManifest::pod(const Shape& shape, const std::string& job, const std::string& worker) const {
  Strings command{program_,
                  "pod",
                  layout_.root(),
                  worker,
                  job,
                  std::to_string(shape.nodes),
                  std::to_string(seconds_rounded_up(settings_.idle)),
                  std::to_string(shape.gpus)};
  // Kubernetes expands $(NAME) in a command, and reads $$ as $.
  for (std::string& argument : command) argument = replace_all(argument, "$", "$$");
  YamlNode pod = parse_manifest(
      fmt::format(kPod, fmt::arg("run_label", kRunLabel), fmt::arg("run", run_label(layout_.root())),
                  fmt::arg("grace", seconds_rounded_up(grace_period_)), fmt::arg("user", os::own_user()),
                  fmt::arg("group", os::own_group()), fmt::arg("container", kContainerName),
                  fmt::arg("image", json::quoted(settings_.image)),
                  fmt::arg("command", Value::list_of_text(command).to_json()),
                  fmt::arg("directory", json::quoted(directory_)), fmt::arg("pod", kPodVariable),
                  fmt::arg("node", kPodNodeVariable), fmt::arg("address", kPodAddressVariable)));
  add_volumes(pod, settings_.volumes);
  add_resources(own_container(pod), shape, settings_.gpu_resource);
  if (shape.nodes > 1) add_to(make_node_at(pod, {"spec"}), kSpread, job);
  const YamlNode own_labels = make_node_at(pod, {"metadata", "labels"});
  merge_manifest(pod, settings_.pod);
  if (node_at(pod, {"spec", "initContainers"})) {
    for (YamlEntry& container : make_node_at(pod, {"spec", "initContainers"}).entries.edit()) {
      if (!container.node.find("terminationMessagePolicy")) {
        add_to(container.node, "terminationMessagePolicy: FallbackToLogsOnError");
      }
    }
  }
  // Onward finds its pods by these.
  merge_manifest(make_node_at(pod, {"metadata", "labels"}), own_labels);
  return pod;
}

std::string JobManifest::text(const Shape& shape, const std::string& job, const std::string& worker,
                              const Strings& excluded_nodes) const {
  YamlNode pod_template = pod(shape, job, worker);
  exclude_nodes(pod_template, excluded_nodes);
  YamlNode root = parse_manifest(
      fmt::format(kJob, job, shape.nodes > 1 ? fmt::format(kIndexed, shape.nodes) : "backoffLimit: 0"));
  if (!settings_.namespace_name.empty()) {
    add_to(root, "metadata: {{namespace: \"{}\"}}", settings_.namespace_name);
  }
  // Kueue looks for the name of its queue among the Job's own labels.
  make_node_at(root, {"metadata", "labels"}) = make_node_at(pod_template, {"metadata", "labels"});
  make_node_at(root, {"spec", "template"}) = std::move(pod_template);
  return manifest_text(root);
}

uint64_t JobManifest::terms() const {
  return Hasher().add(example({.gpus = 1})).add(settings_.context).digest();
}

std::string JobManifest::install(const WorkerAdded& worker, const Strings& excluded_nodes) const {
  const Pilot pilot = worker.as_pilot();
  std::string path = layout_.pods_dir(worker.worker) + "/job.yaml";
  install_program_copy(program_);
  os::disk().overwrite(path, text(pilot.shape, pilot.token, worker.worker, excluded_nodes));
  return path;
}

}  // namespace onward::kubernetes
