#include "cli/output.h"
#include "spec/keys.h"

namespace onward {
namespace {

class SchemaCommand final : public Subcommand {
 public:
  std::vector<Option> options() override { return {}; }

  ExitCode run() override {
    print_json(json_schema());
    return ExitCode::ok;
  }
};

}  // namespace

CommandInfo schema_command() {
  return {"schema",
          "Print the spec's JSON Schema, for an editor",
          {"onward schema > onward.schema.json"},
          std::make_unique<SchemaCommand>()};
}

}  // namespace onward
