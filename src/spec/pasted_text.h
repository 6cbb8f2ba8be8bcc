#pragma once

#include "spec/yaml.h"

// Finds what comes along when a spec is pasted from a web page or a chat, or is written as JSON with
// comments. YAML misreads all of that in ways whose own errors do not name the cause.
namespace onward {

// Throws if a file named *.json has a comment or a no-break space outside its strings. YAML could take either
// for part of a value.
void check_json_file(const SourceText& source);

// Returns a better error than `error`, with which the text has failed to load, or else that one.
Error explain_pasted_text(const SourceText& source, const Error& error);

}  // namespace onward
