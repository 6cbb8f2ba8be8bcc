// Reads the CSV of `nvidia-smi --query-gpu`. The file is one record, with the gpu_* metrics.

#include <algorithm>

#include "base/error.h"
#include "base/number.h"
#include "base/pattern.h"
#include "base/unicode.h"
#include "formats/gpu_use.h"
#include "formats/results_format.h"
#include "formats/results_table.h"

namespace onward {
namespace {

// Returns a column's name without its unit: memory.used for "memory.used [MiB]".
std::string field_of(std::string_view column) { return lower(trim(column.substr(0, column.find('[')))); }

// Reads the cells of one row by the names of nvidia-smi's fields.
class SmiRow {
 public:
  using Positions = std::map<std::string, size_t, std::less<>>;

  SmiRow(const Positions& positions, const std::vector<Value>& cells)
      : positions_(positions), cells_(cells) {}

  // Returns the first of the space-separated `fields` that has a value. Text such as [N/A] is no value.
  std::string text(std::string_view fields) const {
    for (const std::string_view field : split_words(fields)) {
      const auto position = positions_.find(field);
      if (position == positions_.end() || cells_[position->second].is(Value::Kind::null)) continue;
      std::string cell(trim(replace_all(cells_[position->second].spelling(), kNoBreakSpace, " ")));
      if (!cell.starts_with('[') && cell != "N/A") return cell;
    }
    return "";
  }

  std::optional<double> number(std::string_view fields) const {
    const std::string cell = replace_all(text(fields), ",", ".");
    return parse_number(std::string_view(cell).substr(0, cell.find_first_of(" %W")));
  }

  // Memory is in whole MiB, so a mark before three digits is a spreadsheet's thousands separator.
  std::optional<double> bytes(std::string_view fields) const {
    static const Pattern not_digits(R"([., ']|MiB)");
    static const Pattern grouped(R"(^\d+([., ']\d{3})* ?(MiB)?$)");
    const std::string cell = text(fields);
    const auto mib = grouped.is_in(cell) ? parse_number(not_digits.removed_from(cell)) : number(fields);
    return mib ? std::optional(*mib * kMiB) : std::nullopt;
  }

 private:
  const Positions& positions_;
  const std::vector<Value>& cells_;
};

void add_smi_throttling(const SmiRow& row, GpuUse& use) {
  for (const auto& [field, reason] : {std::pair("sw_power_cap", "power_cap"),
                                      {"hw_slowdown", "hardware_slowdown"},
                                      {"sw_thermal_slowdown", "software_thermal"},
                                      {"hw_thermal_slowdown", "hardware_thermal"},
                                      {"hw_power_brake_slowdown", "power_brake"}}) {
    if (row.text(fmt::format("clocks_event_reasons.{0} clocks_throttle_reasons.{0}", field)) == "Active") {
      use.add_throttling(reason);
    }
  }
}

bool has_gpu_column(const Strings& columns) {
  return std::ranges::any_of(columns, [](const std::string& column) {
    return is_one_of(field_of(column), "memory.used utilization.gpu power.draw");
  });
}

// `is_unfinished` says that the file's last line has no line break.
void add_smi_record(const CsvTable& table, bool is_unfinished, std::string_view file, ResultsFile& results) {
  if (table.rows.empty()) return results.warnings.push_back(fmt::format("{} has no samples.", file));
  SmiRow::Positions positions;
  for (size_t i = 0; i < table.columns.size(); ++i) positions.emplace(field_of(table.columns[i]), i);

  GpuUse use;
  Strings models;
  std::optional<Timestamp> last_time;
  size_t place_in_query = 0;
  for (const CsvRow& given : table.rows) {
    std::vector<Value> cells = given.cells;
    // A bare number at the very end may be the start of a longer one.
    if (is_unfinished && &given == &table.rows.back() && cells.back().is(Value::Kind::number) &&
        has_gpu_column({table.columns.back()})) {
      cells.back() = {};
      results.warnings.push_back(
          fmt::format("{}:{}: the line may be cut off, so its last value is left out.", file, given.line));
    }
    const SmiRow row(positions, cells);
    const auto time = parse_timestamp(row.text("timestamp"));
    // With no column that names the device, those of one query follow each other within moments.
    constexpr Duration kOneQuery = std::chrono::milliseconds(9);
    place_in_query = time && last_time && *time - *last_time <= kOneQuery ? place_in_query + 1 : 0;
    last_time = time;
    const std::string device = row.text("index uuid pci.bus_id serial");
    use.add(device.empty() ? std::to_string(place_in_query) : device,
            {time ? std::optional(to_seconds(*time)) : std::nullopt, row.bytes("memory.used"),
             row.number("utilization.gpu"), row.number("power.draw power.draw.instant power.draw.average")});
    add_smi_throttling(row, use);
    if (const std::string model = row.text("name"); !model.empty()) add_unique(models, model);
  }
  std::ranges::sort(models);
  use.report(results.records.emplace_back(Record{.accelerator_model = join(models, " + ")}));
}

bool read_nvidia_smi(std::string_view text, std::string_view file, ResultsFile& results) {
  // This quick test saves parsing every other table twice.
  static const Pattern gpu_column(R"((?i)memory\.used|utilization\.gpu|power\.draw)");
  if (!gpu_column.is_in(text)) return false;
  const CsvTable table = read_csv(text, file, TableKind::results);
  if (!has_gpu_column(table.columns)) return false;
  warn_of_bad_rows(table, results);
  add_smi_record(table, !text.ends_with('\n') && table.bad_rows.empty(), file, results);
  return true;
}

}  // namespace

extern const ResultsFormat kNvidiaSmiFormat{
    .name = "nvidia-smi",
    .example = "index, memory.used [MiB]\n0, 1024 MiB\n",
    .read_text = read_nvidia_smi,
    .advice =
        "Its first line should name the columns, with memory.used, utilization.gpu or power.draw among "
        "them. Run nvidia-smi with --query-gpu and --format=csv, and keep its header."};

}  // namespace onward
