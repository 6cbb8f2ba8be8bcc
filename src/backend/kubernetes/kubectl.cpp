#include "backend/kubernetes/kubectl.h"

#include "backend/kubernetes/json_path.h"
#include "base/pattern.h"

namespace onward::kubernetes {

// It passes no --request-timeout, with which kubectl would ignore the service account of a pod.
void KubectlCommandLine::start(Strings arguments, const Strings& names, int input) {
  arguments.insert(arguments.begin(), "kubectl");
  arguments.insert(arguments.end(), names.begin(), names.end());
  if (!scope_.context.empty()) arguments.push_back("--context=" + scope_.context);
  if (!scope_.namespace_name.empty()) arguments.push_back("--namespace=" + scope_.namespace_name);
  const os::Environment environment = os::Environment::inherited();
  subprocess_ = std::make_unique<os::AsyncSubprocess>(
      os::Launch{.argv = std::move(arguments), .environment = &environment, .stdin_fd = input}, limit_);
}

void KubectlCommandLine::create_job(const WorkerAdded& worker, const Strings& excluded_nodes) {
  // kubectl would split a path at its commas.
  const os::Fd manifest = os::open_to_read(manifest_->install(worker, excluded_nodes));
  start({"create", "--filename=-"}, {}, manifest.get());
}

void KubectlCommandLine::list(const std::set<std::string>& run_folders) {
  Strings labels;
  for (const std::string& folder : run_folders) labels.push_back(run_label(folder));
  start({"get", "jobs.batch,pods", "--output=json",
         fmt::format("--selector={} in ({})", kRunLabel, join(labels, ","))});
}

void KubectlCommandLine::list_events(const std::string& object) {
  start({"get", "events", "--output=json", "--field-selector=involvedObject.name=" + object});
}

void KubectlCommandLine::delete_jobs(const Strings& names) {
  start({"delete", "jobs.batch", "--ignore-not-found", "--wait=false", "--cascade=background"}, names);
}

void KubectlCommandLine::force_delete_pods(const Strings& names) {
  start({"delete", "pods", "--ignore-not-found", "--wait=false", "--force", "--grace-period=0"}, names);
}

Kubeconfig Kubeconfig::read() {
  const std::string text =
      os::output_of({"kubectl", "config", "view", "--output=json"}, "", std::chrono::seconds(10))
          .value_or("");
  json::Document document;
  const JsonPath root(document.parse(text));
  Kubeconfig config;
  config.current_ = root["current-context"].text();
  for (const JsonPath& context : root["contexts"].items()) {
    config.namespaces_[context["name"].text()] = context["context"]["namespace"].text();
  }
  return config;
}

Scope Kubeconfig::complete(Scope scope) const {
  if (scope.context.empty()) scope.context = current_;
  if (!scope.namespace_name.empty()) return scope;
  if (const auto known = namespaces_.find(scope.context); known != namespaces_.end()) {
    scope.namespace_name = known->second.empty() ? "default" : known->second;
  } else {
    // Inside a pod, kubectl needs no context.
    scope.namespace_name =
        trim(os::disk().read_all("/var/run/secrets/kubernetes.io/serviceaccount/namespace").value_or(""));
  }
  return scope;
}

Scope Kubeconfig::localize(Scope recorded) const {
  if (!namespaces_.contains(recorded.context)) recorded.context = current_;
  return recorded;
}

std::string describe_failure(const Answer& answer) {
  static const Pattern log_line(R"(^([EWI]\d{4} \d|Warning: ))");
  Strings lines;
  for (const std::string_view line : split(trim(answer.err), '\n')) {
    if (!log_line.is_in(line)) add_unique(lines, line);
  }
  return trim(join(lines, "")).empty() ? error_text_of(answer) : join(lines, "\n");
}

bool is_outage(const Answer& answer) {
  static const Pattern lasting(
      R"(\((Forbidden|NotFound|BadRequest|Invalid)\)|is forbidden| is invalid|error validating data|denied the request)");
  static const Pattern outage(
      R"((?i)connection (to the server \S+ was )?(refused|reset|lost)|unable to connect|time ?out|timed out|\bEOF\b|)"
      R"(deadline exceeded|no route|unreachable|GOAWAY|\((ServiceUnavailable|InternalError|TooManyRequests|Conflict)\)|)"
      R"(unable to handle|etcdserver|not ready|shutting down)");
  const std::string words = describe_failure(answer);
  return !answer.code || (!lasting.is_in(words) && outage.is_in(words));
}

}  // namespace onward::kubernetes
