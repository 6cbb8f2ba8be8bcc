#pragma once

#include <gtest/gtest.h>

#include <string>

#include "base/error.h"
#include "base/text.h"

namespace onward {

template <class Action>
testing::AssertionResult fails_with(std::string_view part, Action action) {
  try {
    action();
  } catch (const Error& error) {
    if (contains(error.what(), part)) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "the error lacks \"" << part << "\": " << error.what();
  }
  return testing::AssertionFailure() << "no error, though \"" << part << "\" was expected";
}

}  // namespace onward
