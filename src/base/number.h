#pragma once

#include <optional>
#include <string>
#include <string_view>

// Parses and spells numbers. A "spelling" is a number's text as YAML 1.2's core schema allows it.
namespace onward {

// Returns whether the text is a number. One with a leading zero (010), or too large for a double (1234e567,
// which may be a commit's hash), is not.
bool spells_number(std::string_view spelling);

// Parses a number as programs print it, which includes 007, nan and inf.
std::optional<double> parse_number(std::string_view text);

// Returns the value of a spelling. This and the next two require that spells_number accepts it.
double number_value(std::string_view spelling);

// Returns a text that is the same for all spellings of one number, however many digits it has.
std::string canonical_number(std::string_view spelling);

// Returns the spelling as JSON, unchanged where JSON allows it. NaN and the infinities become quoted words.
std::string json_number(std::string_view spelling);

// Returns the shortest spelling that reads back as the same double. A whole number is spelled as an integer.
std::string spell_number(double number);

}  // namespace onward
