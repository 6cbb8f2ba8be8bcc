#pragma once

#include "os/file_system.h"
#include "store/layout.h"

// The binary holds Onward's Python package, and puts it in the run folder for trials that need it. Each
// version has a folder of its own, so that a newer binary changes nothing under a running trial.
namespace onward {

// Writes the package unless it is there, and returns the folder to put on PYTHONPATH. Several processes may
// call it at once.
std::string install_python_package(os::FileSystem& disk, const RunLayout& layout);

// Returns the folder of this binary's package if the run has it, and else that of another version.
std::string installed_python_package(os::FileSystem& disk, const RunLayout& layout);

// Returns the text of one of the package's files, such as "onward/__init__.py".
std::string_view python_package_file(std::string_view path);

}  // namespace onward
