// Runs the tests, or exits with CTest's code for "skipped" if they need a GPU or real data that is not there.
#define CATCH_CONFIG_RUNNER
#include "support/catch.hpp"
#if __has_include(<catch2/catch_session.hpp>)
#include <catch2/catch_session.hpp>
#endif

#include <algorithm>
#include <cstdlib>
#include <iostream>

[[gnu::weak]] bool gpu_available();  // Only the GPU's tests define it.

int main(int argc, char** argv) {
  constexpr int skipped = 77;
  Catch::Session session;
  if (const int status = session.applyCommandLine(argc, argv); status != 0) return status;

  if (gpu_available != nullptr && !gpu_available()) {
    std::cout << "Skipped: no GPU.\n";
    return skipped;
  }
  if (std::getenv("SACCADE_DATA_DIR") == nullptr) {
    auto& filters = session.configData().testsOrTags;
    if (std::ranges::find(filters, "[data]") != filters.end()) {
      std::cout << "Skipped: SACCADE_DATA_DIR is not set.\n";
      return skipped;
    }
    filters.emplace_back(filters.empty() ? "~[data]~[.]" : "~[data]");  // A filter that only excludes unhides tests.
  }
  return std::min(session.run(), 1);
}
