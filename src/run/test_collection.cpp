#include "run/test_collection.h"

#include "base/path.h"
#include "base/unicode.h"
#include "os/async_subprocess.h"
#include "os/random.h"
#include "store/python_package.h"

namespace onward {
namespace {

// `onward plan` writes nothing to the run folder, so the package goes into one of these.
class ScratchFolder {
 public:
  ScratchFolder() { os::disk().make_folders(path); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    try {
      os::disk().walk(path, [](const std::string& found, const os::FileInfo&) { os::disk().remove(found); });
    } catch (const Error&) {
      // It only takes up room.
    }
  }

  const std::string path = join_path(os::variable("TMPDIR").value_or("/tmp"), "onward-" + os::random_token());
};

std::string last_lines(std::string_view text) {
  constexpr size_t kMaxLines = 30;
  const auto lines = split(trim(text), '\n');
  const auto last = std::span(lines).last(std::min(lines.size(), kMaxLines));
  return printable_lines(join({last.begin(), last.end()}, "\n"));
}

}  // namespace

std::string collect_tests(const std::string& folder, const Strings& argv,
                          const std::vector<Variable>& variables) {
  const ScratchFolder scratch;
  const std::string package = install_python_package(os::disk(), RunLayout(scratch.path));
  const std::string list = join_path(scratch.path, "tests.json");
  os::Environment environment = os::Environment::inherited();
  environment.apply(variables);
  const std::string own(environment.get("PYTHONPATH").value_or(""));
  environment.apply(
      {{"PYTHONPATH", own.empty() ? package : package + ":" + own}, {"ONWARD_COLLECT_TO", list}});
  os::AsyncSubprocess pytest({.argv = argv, .environment = &environment, .directory = folder},
                             std::chrono::minutes(30));
  const auto& [code, out, err] = pytest.wait();
  // A plugin may fail a session that runs no test, as pytest-cov does for too little coverage.
  const auto tests = os::disk().read_all(list);
  if (!tests) throw bad_input("pytest could not collect the tests:\n{}", last_lines(out + err));
  return *tests;
}

}  // namespace onward
