#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "spec/yaml.h"

// Turns the ways in which YAML misreads a spec into messages that show the fix.
namespace onward {

// `start` is where the construct began that the parser, at `place`, could not finish.
Error syntax_error(const SourceLocation& place, const SourceLocation& start, std::string_view problem,
                   std::string_view context);

Error unquoted_placeholder_error(const SourceLocation& place);

// If the line has an expression that YAML splits at a comma inside [ ] or { }.
std::optional<Error> split_expression_error(const SourceLocation& place);

// JSON spells a character beyond U+FFFF as two \u escapes, which libyaml refuses. Other text is left alone.
std::string with_yaml_escapes(const std::string& text);

}  // namespace onward
