#pragma once

#include <string>
#include <string_view>

// The spellings of numbers in YAML 1.2's core schema.
namespace onward {

// A leading zero (010) or a size that no double holds (1234e567, a commit's hash) makes it text.
bool spells_number(std::string_view spelling);

// A number as programs print it, which includes 007, nan and inf.
std::optional<double> parse_number(std::string_view text);

// The rest take only what spells_number accepts.
double number_value(std::string_view spelling);

// The same text for all spellings of one number, however many digits it has.
std::string canonical_number(std::string_view spelling);

// The spelling itself where JSON allows it. A non-finite number becomes a quoted word.
std::string json_number(std::string_view spelling);

// The shortest spelling that reads back the same, and an integer's for a whole number.
std::string spell_number(double number);

}  // namespace onward
