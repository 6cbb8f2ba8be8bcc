#pragma once

#include <string>

#include "spec/key.h"

// The kinds of value that keys take. Every schema allows null, which stands for an absent key. No schema
// requires a key, because a scenario is merged with the base before it is read.
namespace onward::takes {

ValueType<std::string> text();
ValueType<bool> flag();
ValueType<uint32_t> count(uint32_t least, uint32_t most);
ValueType<int64_t> integer(int64_t least, int64_t most);
// A number from `least` to `most`. `wanted` says that in words.
ValueType<double> number(double least, double most, const std::string& wanted);
ValueType<Duration> duration();
ValueType<Duration> positive_duration();
// A duration of `least` or more, which is spelt as in a spec.
ValueType<Duration> duration_from(const std::string& least);
ValueType<CommandText> command();
// One of `names`. It is read as its position there.
ValueType<size_t> choice(const Strings& names);

// The key's own code reads these.
NodeType scalar();
NodeType amount(int least);  // A number, a size or a placeholder.
NodeType any_map();
NodeType map_of(const std::string& value_schema);
NodeType scalar_or_list();
NodeType section_or_list(const NodeType& section);

}  // namespace onward::takes
