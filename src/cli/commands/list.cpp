#include <algorithm>
#include <set>

#include "backend/local/sharing_folder.h"
#include "cli/output.h"

namespace onward {
namespace {

Value whole_units(uint64_t shares) { return Value::number(static_cast<double>(shares) / kWhole); }

Value describe_request(const std::optional<ClaimRequest>& request) {
  if (!request) return {};
  const ResourceRequest& needs = request->needs;
  Strings parts;
  if (const uint32_t gpus = needs.gpu_shares.value_or(0); gpus > 0) {
    parts.push_back(describe_shares(request->alone == Isolation::no ? gpus : std::max(gpus, kWhole), "GPU"));
  }
  if (needs.cpu_shares > 0) parts.push_back(describe_shares(needs.cpu_shares, "CPU"));
  if (needs.memory_bytes > 0) parts.push_back(format_size(needs.memory_bytes) + " of memory");
  return Value::text(join(parts, ", "));
}

std::vector<Value> row_of_live_run(const LiveRun& run, bool with_uuids) {
  uint64_t cpu_shares = 0;
  uint64_t gpu_shares = 0;
  uint64_t memory_bytes = 0;
  std::set<uint32_t> cpus;
  std::set<std::pair<std::string, std::string>> gpus;
  for (const Claim& claim : run.claims) {
    const Allocation& held = claim.allocation;
    cpu_shares += held.needs.cpu_shares;
    gpu_shares += held.alone == Isolation::no ? held.needs.gpu_shares.value_or(0) : held.gpus.size() * kWhole;
    memory_bytes += held.needs.memory_bytes;
    cpus.insert(held.cpus.begin(), held.cpus.end());
    for (const Gpu& gpu : held.gpus) gpus.emplace(gpu.name, gpu.uuid);
  }
  std::vector<Value> cpu_ids;
  cpu_ids.reserve(cpus.size());
  for (const uint32_t cpu : cpus) cpu_ids.push_back(Value::count(cpu));
  std::vector<Value> gpu_ids;
  std::vector<Value> gpu_uuids;
  for (const auto& [name, uuid] : gpus) {
    gpu_ids.push_back(Value::text(name));
    gpu_uuids.push_back(text_or_null(uuid));
  }
  std::vector<Value> row{Value::text(run.folder),
                         Value::text(run.user),
                         run.has_coordinator ? Value::integer(run.pid) : Value(),
                         Value::text(run.state()),
                         whole_units(gpu_shares),
                         Value::list(std::move(gpu_ids)),
                         whole_units(cpu_shares),
                         Value::list(std::move(cpu_ids)),
                         Value::count(memory_bytes),
                         describe_request(run.request)};
  if (with_uuids) row.push_back(Value::list(std::move(gpu_uuids)));
  return row;
}

class ListCommand final : public Subcommand {
 public:
  std::vector<Option> options() override { return {format_.option()}; }

  ExitCode run() override {
    const Format format = format_.get();
    const std::optional<std::string> folder = sharing_folder_path();
    if (!folder) throw bad_input("ONWARD_SHARING is 'off', so no other run can be seen.");
    if (!os::disk().is_folder(*folder)) {
      throw cannot_go_on("runs are listed in {}, which is no folder. Check ONWARD_SHARING.", *folder);
    }
    std::vector<LiveRun> runs = read_live_runs(*folder);
    std::ranges::stable_sort(runs, {}, &LiveRun::folder);
    const bool is_for_programs = is_json(format) || is_flat(format);
    if (runs.empty() && !is_for_programs) {
      print_message("No run is live on this machine.");
      return ExitCode::ok;
    }
    Table table{{{"run"},
                 {"user"},
                 {"pid"},
                 {"state"},
                 {"gpus"},
                 {"gpu_ids"},
                 {"cpus"},
                 {"cpu_ids"},
                 {is_for_programs ? "memory_bytes" : "memory", true, "bytes"},
                 {"waits_for"}}};
    if (is_for_programs) table.columns.push_back({"gpu_uuids"});
    for (const LiveRun& live : runs) table.rows.push_back(row_of_live_run(live, is_for_programs));
    print_table(table, format);
    return ExitCode::ok;
  }

 private:
  FormatFlag format_;
};

}  // namespace

CommandInfo list_command() {
  return {"list",
          "Show the runs that are live on this machine, and what each holds",
          {"onward list", "onward list --format json"},
          std::make_unique<ListCommand>()};
}

}  // namespace onward
