#include "cli/options.h"

#include <utility>

namespace onward {

uint64_t number_flag(std::string_view flag, const std::string& text, uint64_t least, uint64_t most) {
  const auto number = parse_integer(text);
  if (!number || std::cmp_less(*number, least) || std::cmp_greater(*number, most)) {
    throw bad_input("{} takes a whole number from {} to {}, not '{}'.", flag, least, with_commas(most), text);
  }
  return *number;
}

Strings list_flag(const Strings& given) {
  Strings values;
  for (const std::string& text : given) {
    for (const std::string_view value : split(text, ',')) add_unique(values, trim(value));
  }
  return values;
}

}  // namespace onward
