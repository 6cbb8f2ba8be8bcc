#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "spec/yaml.h"

// Turns the ways in which YAML misreads a spec into messages that show the fix.
namespace onward {

// Returns the error for a failure of the parser at `place`, in a construct that began at `start`.
Error syntax_error(const SourceLocation& place, const SourceLocation& start, std::string_view problem,
                   std::string_view context);

Error unquoted_placeholder_error(const SourceLocation& place);

// Returns an error if the line has an expression that YAML would split at a comma inside [ ] or { }.
std::optional<Error> split_expression_error(const SourceLocation& place);

// Rewrites the pairs of \u escapes with which JSON spells a character beyond U+FFFF, because libyaml refuses
// them. It leaves other text alone.
std::string with_yaml_escapes(const std::string& text);

}  // namespace onward
