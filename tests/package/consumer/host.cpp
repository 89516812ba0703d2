#include "contour.hpp"

bool cpp_file_works() {
  return is_threaded() && saccade::with_best_backend([](const auto& backend) {
           return backend.name().starts_with("cpu") && finds_contour(backend);
         });
}
