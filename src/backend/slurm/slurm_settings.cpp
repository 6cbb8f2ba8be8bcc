#include "backend/slurm/slurm_settings.h"

#include <algorithm>
#include <array>

#include "backend/pilots/cluster_config.h"
#include "slurm/commands.h"
#include "spec/spec.h"
#include "spec/value_types.h"

namespace onward {
namespace {

struct ReservedOption {
  std::string_view spellings;
  std::string_view why;
};

constexpr std::array kReservedOptions{
    ReservedOption{"--job-name -J", "Onward knows its jobs by their names"},
    ReservedOption{"--output -o --error -e --open-mode", "a job's log goes to the run folder"},
    ReservedOption{"--nodes -N --ntasks -n --ntasks-per-node", "use 'nodes' and 'ranks' under 'resources'"},
    ReservedOption{"--array -a --wrap --wait -W --test-only", "Onward submits each job by itself"},
    ReservedOption{"--clusters --cluster -M", "set SLURM_CLUSTERS for 'onward run'"},
};

// "--qos=low", "--qos low" and the two items "--qos", "low" all become "--qos=low".
void read_sbatch_options(SlurmSettings& settings, const YamlNode& list) {
  const std::vector<const YamlNode*> items = read_items(list);
  for (size_t i = 0; i < items.size(); ++i) {
    const YamlNode& item = *items[i];
    const std::string text = one_line_type().read(item, "options");
    if (text.size() < 2 || text[0] != '-' || text == "--") {
      throw wrong_type(item, "options", "options of sbatch, such as [--qos=low, --exclusive]");
    }
    const bool is_long = text[1] == '-';
    const size_t name_length = is_long ? std::min(text.find_first_of("= "), text.size()) : 2;
    const std::string name = text.substr(0, name_length);
    std::string value(trim(text.substr(std::min(text.size(), name_length + (is_long ? 1 : 0)))));
    if (contains(value, " --")) throw item.place.error("give each option as an item of its own in a list.");
    if (value.empty() && i + 1 < items.size() && !items[i + 1]->text.starts_with('-')) {
      value = one_line_type().read(*items[++i], "options");
    }
    for (const auto& [spellings, why] : kReservedOptions) {
      if (is_one_of(name, spellings)) throw item.place.error(fmt::format("{} cannot be set: {}.", name, why));
    }
    if (is_one_of(name, "--exclude -x")) {
      settings.excluded_nodes.push_back(value);
    } else {
      settings.options.push_back(fmt::format("{}{}{}", name, is_long && !value.empty() ? "=" : "", value));
    }
  }
}

void read_time_limit(SlurmSettings& settings, const YamlNode& node) {
  const auto with_days = contains(node.text, "-") ? parse_slurm_time(node.text) : std::nullopt;
  const Duration limit = with_days > Duration() ? *with_days : read_positive_duration(node, "time");
  if (limit < std::chrono::seconds(1)) throw wrong_type(node, "time", "a duration of 1s or more");
  if (parse_integer(node.text)) {
    settings.notes.push_back(
        fmt::format("{0}: {1} is in seconds here, and not in minutes as for sbatch. Write {1}s or {1}m.",
                    node.place.label(), node.text));
  }
  settings.time = limit;
}

void read_slots(SlurmSettings& settings, const YamlNode& node) {
  const std::string text = read_text(node, "slots");
  const int64_t count = text == "node" ? 1 : parse_integer(text).value_or(0);
  if (count < 1 || count > kMaxParallel) {
    throw wrong_type(node, "slots", fmt::format("'node', or a whole number from 1 to {}", kMaxParallel));
  }
  settings.slots = {static_cast<uint32_t>(count), text == "node"};
}

}  // namespace

bool SlurmSettings::has_option(std::string_view names) const {
  return std::ranges::any_of(
      options, [&](const std::string& option) { return is_one_of(split(option, '=').front(), names); });
}

std::string SlurmSettings::describe_hardware() const {
  return fmt::format("{} in Slurm's partition {}", gpu_type.empty() ? "any" : gpu_type,
                     partition.empty() ? "by default" : partition);
}

const Keys<SlurmSettings>& slurm_keys() {
  const ValueType<std::string> one_line = one_line_type();
  static const Keys<SlurmSettings> keys{
      {"partition", one_line, &SlurmSettings::partition, "As for sbatch"},
      {"account", one_line, &SlurmSettings::account, "As for sbatch"},
      {"time", node_type(takes::duration().schema), read_time_limit, "The limit of one job"},
      {"max_jobs", takes::count(1, kMaxParallel), &SlurmSettings::max_jobs, "Jobs queued or running at once"},
      {"slots", takes::amount(1), read_slots, "Trials that one job runs side by side: a number, or 'node'"},
      {"idle", takes::duration_from("1s"), &SlurmSettings::idle, "How long a job waits for work"},
      {"gpu_type", one_line, &SlurmSettings::gpu_type, "As in --gres=gpu:a100:1"},
      {"gpu_memory", gpu_memory_type(), &SlurmSettings::gpu_memory_bytes,
       "The gpu_memory_bytes of skip_if, such as 80G"},
      {"setup", takes::text(), &SlurmSettings::setup, "Shell code that each job runs first"},
      {"options", takes::scalar_or_list(), read_sbatch_options, "More options of sbatch"}};
  return keys;
}

SlurmSettings read_slurm_settings(const YamlNode& node) {
  SlurmSettings settings;
  slurm_keys().read_section(node, "slurm", settings);
  if (settings.slots.count > 1 &&
      settings.has_option("--gres --gpus --gpus-per-node --mem --cpus-per-task")) {
    settings.notes.push_back(
        fmt::format("{}: 'options' sets the resources of a whole job, so it must allow for all {} slots.",
                    node.place.label(), settings.slots.count));
  }
  return settings;
}

}  // namespace onward
