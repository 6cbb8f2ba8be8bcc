#include "worker/warm_python.h"

#include "os/clock.h"

namespace onward {
namespace {

// It loads the package under another name, so that a script's own `import onward` is as it would be without.
constexpr const char* kBootstrap = R"(import sys
if sys.path[0] == "": del sys.path[0]
known = set(sys.modules)
package = sys.modules["_onward_warm"] = type(sys)("_onward_warm")
package.__path__ = [sys.argv[1] + "/onward"]
__import__("_onward_warm._preload", fromlist=["main"]).main(known))";

std::string text_in(const Fields& answer, std::string_view name) {
  const Value* value = find_field(answer, name);
  return value ? value->spelling() : "";
}

Field variables_of(const os::Launch& launch) {
  return {"env", Value::list_of_text(launch.environment->entries())};
}

}  // namespace

WarmPython::WarmPython(Key key, const os::Launch& launch, const std::string& package, bool learns,
                       CoordinatorLink& link)
    : key_(std::move(key)), link_(link) {
  auto [ours, theirs] = os::socket_pair();
  Strings argv = key_.command.interpreter;
  argv.insert(argv.end(), {"-c", kBootstrap, package});
  pid_ = os::spawn({.argv = argv,
                    .environment = launch.environment,
                    .directory = launch.directory,
                    .stdin_fd = theirs.get(),
                    .cpus = launch.cpus,
                    .is_helper = true})
             .pid;
  theirs = os::Fd();
  socket_ = os::LineSocket(std::move(ours));
  socket_.send(to_json({{"preload", Value::list_of_text(key_.preload)},
                        {"script", Value::text(key_.command.script)},
                        {"module", Value::text(key_.command.module)},
                        {"learns", Value::boolean(learns)},
                        variables_of(launch)}));
}

// It gets a moment to remove the temporary files of its imports.
WarmPython::~WarmPython() {
  socket_.finish_sending();
  while (socket_.receive(os::now() + std::chrono::milliseconds(100))) continue;
  if (pid_ != 0) os::abandon_helper(pid_);
}

std::optional<Fields> WarmPython::receive(Instant deadline) {
  constexpr Duration kBetweenOrders = std::chrono::milliseconds(50);
  while (socket_.connected() && os::now() < deadline) {
    if (const auto line = socket_.receive(std::min(deadline, os::now() + kBetweenOrders))) {
      json::Document document;
      const json::Node* answer = document.parse(*line);
      return answer ? std::optional(Value::from_json(*answer).children()) : std::nullopt;
    }
    link_.handle_input();
    if (link_.worker().termination().unless_only_to_save().reason != KillReason::none) break;
  }
  return std::nullopt;
}

std::string WarmPython::wait_until_ready(Instant deadline) {
  if (const auto answer = receive(deadline)) return text_in(*answer, "cold");
  return socket_.connected() ? "its imports did not finish in time"
                             : "its Python ended while it imported, or is older than 3.9";
}

WarmPython::Fit WarmPython::check(const os::Launch& launch, Instant deadline) {
  socket_.send(to_json({variables_of(launch)}));
  const auto answer = receive(deadline);
  if (!answer) return {};
  return {answer->empty(), text_in(*answer, "differs"), find_field(*answer, "learnt_too_much") != nullptr};
}

int WarmPython::fork(const os::Launch& launch) {
  std::vector<Value> cpus;
  for (const uint32_t cpu : launch.cpus) cpus.push_back(Value::integer(cpu));
  // The fork waits for a line on this socket, and exits if the socket closes first. So a fork whose pid never
  // arrives cannot run beside its replacement.
  auto [ours, theirs] = os::socket_pair();
  os::LineSocket permission(std::move(ours));
  std::vector<int> descriptors{theirs.get(), launch.stdout_fd, launch.stderr_fd};
  if (launch.cgroup_entrance >= 0) descriptors.push_back(launch.cgroup_entrance);
  socket_.send(to_json({{"argv", Value::list_of_text(launch.argv)},
                        {"first_argument", Value::count(key_.command.interpreter.size())},
                        {"cpus", Value::list(std::move(cpus))},
                        variables_of(launch)}),
               descriptors);
  // This wait obeys no order, because the next request would take a late answer for its own.
  const std::string line = socket_.receive(kNever).value_or("");
  json::Document document;
  const json::Node* answer = document.parse(line);
  const json::Node* pid = answer ? answer->find("pid") : nullptr;
  if (!pid) return 0;
  permission.send("");
  return static_cast<int>(parse_integer(pid->text).value_or(0));
}

}  // namespace onward
