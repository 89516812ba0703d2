#include "contour.hpp"

bool cu_file_works() {
  return is_threaded() && saccade::with_best_backend([](const auto& backend) {
           return backend.name().starts_with(saccade::cuda_backend::available() ? "cuda" : "cpu") &&
                  finds_contour(backend);
         });
}
