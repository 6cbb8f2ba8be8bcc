#include "formats/cell_values.h"

#include "base/number.h"
#include "base/pattern.h"

namespace onward {

const Value& cell_at(const CsvRow& row, size_t column) {
  static const Value nothing;
  return column < row.cells.size() ? row.cells[column] : nothing;
}

bool is_unknown(const Value& cell) {
  return cell.is(Value::Kind::null) ||
         (cell.is(Value::Kind::text) &&
          (cell.spelling().starts_with('#') ||
           is_one_of(lower(cell.spelling()), "n/a na none - [n/a] oom error failed timeout")));
}

Value as_measurement(const Value& cell) {
  if (!cell.is(Value::Kind::text)) return cell;
  const auto number = parse_number(cell.spelling());
  return number ? Value::number(*number) : Value();
}

std::optional<Status> status_in_word(std::string_view word) {
  constexpr std::array<std::pair<Status, std::string_view>, 8> kWords{
      {{Status::ok, "success successful succeeded pass passed done complete completed finished"},
       {Status::failed, "fail failure error errored crashed killed aborted node_fail boot_fail preempted"},
       {Status::stopped, "pruned"},
       {Status::oom, "out_of_memory"},
       {Status::timeout, "timed_out deadline"},
       {Status::skipped, "skip"},
       {Status::cancelled, "canceled"},
       {Status::pending, "waiting queued scheduled"}}};
  const std::string lowered = lower(word.substr(0, word.find(" by ")));  // Slurm's "CANCELLED by 1000"
  for (const auto& [status, words] : kWords) {
    if (is_one_of(lowered, words)) return status;
  }
  return status_named(lowered);
}

std::optional<double> grouped_number_in(std::string_view text) {
  static const Pattern grouped(R"(^-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$)");
  return contains(text, ",") && grouped.is_in(text) ? parse_number(replace_all(text, ",", "")) : std::nullopt;
}

bool is_unit(std::string_view text) {
  static const Pattern unit(
      R"((?i)^([nuµμm]?s|(nano|micro|milli|[mun])?sec(ond)?s?|min|h|[kmgt]?i?b|bytes|\w+/([nuµμm]?s|sec|min|op|iter))$)");
  return unit.is_in(text);
}

std::string without_addresses(std::string_view text) {
  static const Pattern address(R"( at 0x[0-9a-fA-F]{6,})");
  return contains(text, " at 0x") ? address.removed_from(text) : std::string(text);
}

}  // namespace onward
