#include "backend/local/local_settings.h"

#include "spec/value_types.h"

namespace onward {
namespace {

const Keys<LocalSettings>& local_keys() {
  static const Keys<LocalSettings> keys{
      {"share", takes::flag(), &LocalSettings::share,
       "Whether the run reserves its resources from the other runs on this machine, and waits for theirs"},
      {"wait_for_clean_gpus", takes::flag(), &LocalSettings::wait_for_clean_gpus,
       "Whether a trial waits rather than take a GPU that some other program is using"}};
  return keys;
}

}  // namespace

LocalSettings read_local_settings(const YamlNode& section) {
  LocalSettings settings;
  local_keys().read_section(section, kLocalBackend, settings);
  return settings;
}

BackendKey local_backend_key() {
  return {{std::string(kLocalBackend), local_keys().type().schema, "How the run shares this machine"},
          [](const YamlNode& section, Strings& /*notes*/) { read_local_settings(section); }};
}

}  // namespace onward
