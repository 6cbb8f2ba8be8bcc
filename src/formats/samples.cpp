#include "formats/samples.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/number.h"
#include "base/text.h"

namespace onward {
namespace {

constexpr size_t kMaxScannedNames = 16;
constexpr double kMaxExactInteger = 0x1p53;

bool is_protocol_key(std::string_view key) {
  return key == "step" || key == "checkpoint" || key == "status" || key == "reason";
}

}  // namespace

const Series* Samples::find(std::string_view name) const {
  if (series_.size() <= kMaxScannedNames) {
    const auto found = std::ranges::find(series_, name, &Series::name);
    return found == series_.end() ? nullptr : &*found;
  }
  const auto found = positions_.find(std::string(name));
  return found == positions_.end() ? nullptr : &series_[found->second];
}

Series* Samples::series_for(std::string_view name) {
  if (next_expected_ >= series_.size() || series_[next_expected_].name != name) {
    const Series* known = find(name);
    if (!known && series_.size() == kMaxMetricNames) {
      has_too_many_names_ = true;
      return nullptr;
    }
    next_expected_ = known ? known - series_.data() : series_.size();
    if (!known) series_.push_back({std::string(name)});
    while (series_.size() > kMaxScannedNames && positions_.size() < series_.size()) {
      positions_.emplace(series_[positions_.size()].name, positions_.size());
    }
  }
  return &series_[next_expected_++];
}

void Samples::add(std::string_view name, double value, double step) {
  Series* series = series_for(name);
  if (!series) return;
  series->points.push_back({step, value});
  if (std::isnan(step)) {
    series->lines.push_back(line_);
  } else {
    last_step_ = step;
  }
  if (!series->last_other.is(Value::Kind::null)) series->last_other = {};
}

void Samples::add(std::string_view name, const Value& value, double step) {
  if (value.is(Value::Kind::null)) return;
  if (value.is(Value::Kind::list) || value.is(Value::Kind::map)) {
    for (const Field& child : value.children()) {
      add(value.is(Value::Kind::list) ? std::string(name) : std::string(name) + "." + child.name, child.value,
          step);
    }
    if (value.is(Value::Kind::list) && find(name)) series_for(name)->is_list = true;
    return;
  }
  // Onward and other strict JSON writers spell numbers that are not finite as these words.
  if (value.is(Value::Kind::text) && is_one_of(value.spelling(), "NaN Infinity -Infinity")) {
    return add(name, parse_number(value.spelling()).value_or(NAN), step);
  }
  const double number = value.as_number();
  if (!value.is(Value::Kind::text)) add(name, number, step);
  if (value.is(Value::Kind::number) && !(std::abs(number) > kMaxExactInteger)) return;
  Series* series = series_for(name);
  if (!series) return;
  series->last_other = value;
  if (value.is(Value::Kind::text) && series->first_text.empty()) series->first_text = value.spelling();
}

// Does the same as add(), but avoids making a Value for plain numbers.
void Samples::add_node(std::string_view name, const json::Node& node, double step) {
  const auto number = node.kind == json::Kind::number ? parse_number(node.text) : std::nullopt;
  if (number && !(std::abs(*number) > kMaxExactInteger)) return add(name, *number, step);
  if (node.kind != json::Kind::array) return add(name, Value::from_json(node), step);
  for (const json::Node& item : node) add_node(name, item, step);
  if (find(name)) series_for(name)->is_list = true;
}

void Samples::add_line(const json::Node& object) {
  const json::Node* given = object.find("step");
  const double step =
      given && given->kind == json::Kind::number ? parse_number(given->text).value_or(kNoStep) : kNoStep;
  if (!std::isnan(step)) last_step_ = step;
  next_expected_ = 0;
  begin_line();
  for (const json::Node& field : object) {
    if (!is_protocol_key(field.key)) add_node(field.key, field, step);
  }
}

void Samples::add_lines(const Series& from, Series& into) const {
  for (const uint64_t line : from.lines) into.lines.push_back(last_line_ + 1 + line);
}

void Samples::replace_from(const Samples& other) {
  for (const Series& from : other.series_) {
    Series* into = series_for(from.name);
    if (!into) continue;
    *into = from;
    into->lines.clear();
    add_lines(from, *into);
  }
  last_line_ += other.last_line_ + 1;
  last_step_ = std::fmax(last_step_, other.last_step_);
}

void Samples::append(const Samples& other, const std::string& prefix, bool as_repeats) {
  for (const Series& from : other.series_) {
    Series* into = series_for(prefix + from.name);
    if (!into) continue;
    into->points.insert(into->points.end(), from.points.begin(), from.points.end());
    add_lines(from, *into);
    into->last_other = from.last_other;
    if (into->first_text.empty()) into->first_text = from.first_text;
    into->is_list = into->is_list || from.is_list || as_repeats;
    into->is_averaged = into->is_averaged || from.is_averaged || as_repeats;
  }
  last_line_ += other.last_line_ + 1;
  last_step_ = std::fmax(last_step_, other.last_step_);
  has_too_many_names_ = has_too_many_names_ || other.has_too_many_names_;
}

void Samples::take_steps_from(std::string_view name) {
  // A sample's place is its old step if it has one, and else its line.
  using Place = std::pair<bool, double>;
  const auto places_in = [](const Series& series) {
    std::vector<Place> places;
    auto line = series.lines.begin();
    for (const auto& [step, value] : series.points) {
      places.push_back(std::isnan(step) ? Place(false, *line++) : Place(true, step));
    }
    return places;
  };
  std::map<Place, double> steps;
  last_step_ = kNoStep;
  if (const Series* source = find(name)) {
    auto point = source->points.begin();
    for (const Place& place : places_in(*source)) steps[place] = last_step_ = point++->value;
  }
  for (Series& series : series_) {
    const std::vector<Place> places = places_in(series);
    series.lines.clear();
    for (size_t i = 0; i < places.size(); ++i) {
      const auto step = steps.find(places[i]);
      series.points[i].step = step == steps.end() ? kNoStep : step->second;
      if (std::isnan(series.points[i].step)) {
        series.lines.push_back(places[i].first ? ++last_line_ : static_cast<uint64_t>(places[i].second));
      }
    }
  }
}

void Samples::rename(const std::string& name, const std::string& to) {
  if (!find(name) || find(to)) return;
  series_for(name)->name = to;
  if (auto entry = positions_.extract(name)) positions_.emplace(to, entry.mapped());
}

void Samples::fill_in_from(const Samples& other) {
  for (const Series& from : other.series_) {
    const bool is_new = !find(from.name);
    Series* into = series_for(from.name);
    if (into && is_new) {
      *into = from;
      into->lines.clear();
      add_lines(from, *into);
    }
    if (!into || is_new || std::ranges::any_of(into->points, [](const Series::Point& point) {
          return std::isnan(point.step);
        })) {
      continue;
    }
    std::set<double> steps;
    for (const Series::Point& point : into->points) steps.insert(point.step);
    const size_t had = into->points.size();
    std::ranges::copy_if(from.points, std::back_inserter(into->points), [&](const Series::Point& point) {
      return !std::isnan(point.step) && !steps.contains(point.step);
    });
    if (into->points.size() > had) std::ranges::stable_sort(into->points, {}, &Series::Point::step);
  }
  last_line_ += other.last_line_ + 1;
  last_step_ = std::fmax(last_step_, other.last_step_);
}

}  // namespace onward
