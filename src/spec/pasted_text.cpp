#include "spec/pasted_text.h"

#include <algorithm>
#include <optional>

#include "base/text.h"
#include "base/unicode.h"

namespace onward {
namespace {

SourceLocation place_of_byte(const SourceText& source, size_t at) {
  const auto breaks = std::count(source.text.data(), source.text.data() + at, '\n');
  return {std::make_shared<const SourceText>(source), static_cast<size_t>(breaks) + 1};
}

std::optional<Error> json_fault_in(const SourceText& source) {
  const std::string_view text = source.text;
  if (!trim(text).starts_with('{') && !trim(text).starts_with('/')) return std::nullopt;
  bool is_in_string = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const std::string_view rest = text.substr(at);
    if (is_in_string || text[at] == '"') {
      is_in_string = is_in_string != (text[at] == '"');
      at += text[at] == '\\' ? 1 : 0;
    } else if (rest.starts_with("://")) {
      at += 2;
    } else if (rest.starts_with("//") || rest.starts_with("/*")) {
      return place_of_byte(source, at)
          .error("JSON has no comments. Remove this one, or start it with ' #' as in YAML.");
    } else if (rest.starts_with(kNoBreakSpace)) {
      return place_of_byte(source, at).error("JSON allows only plain spaces between its values.");
    }
  }
  return std::nullopt;
}

}  // namespace

void check_json_file(const SourceText& source) {
  if (!lower(source.name).ends_with(".json")) return;
  if (auto fault = json_fault_in(source)) throw std::move(*fault);
}

Error explain_pasted_text(const SourceText& source, const Error& error) {
  const std::string lines = "\n" + source.text;
  if (const size_t fence = std::min(lines.find("\n```"), lines.find("\n~~~")); fence != std::string::npos) {
    return place_of_byte(source, fence)
        .error("this is a Markdown fence. Keep only the lines between the two fences.");
  }
  if (auto fault = json_fault_in(source)) return std::move(*fault);
  // Such a space can make YAML stumble on another line than its own.
  const size_t space = source.text.find(kNoBreakSpace);
  if (space == std::string::npos || contains(error.what(), kNoBreakSpaceHint)) return error;
  return bad_input("{}\nNote also {}: {}", error.what(), place_of_byte(source, space).label(),
                   kNoBreakSpaceHint);
}

}  // namespace onward
