#pragma once

#include <string>
#include <string_view>

// Tells what a program reports from the text that it only cites, such as an echoed prompt, a value that it
// could not parse, or a name in a compiler's message. Cited text may hold any words, and is never a cause.
namespace onward {

// Returns the line without the text that it cites. Text in quotes is kept only where the line presents it as
// the message of an error, as in `Cuda failure 'out of memory'`.
std::string without_cited_text(std::string_view line);

// Returns whether the line is only a label such as "Prompt:", so that the next line is cited text.
bool is_label_of_cited_text(std::string_view line);

// Returns whether the line is a compiler's message, below which the indented lines cite source code.
bool is_compiler_message(std::string_view line);

}  // namespace onward
