// RANSAC with a model of one's own: finds the lines among scattered points. Compiled by nvcc, it runs on the GPU.
#include <cstdio>
#include <vector>

#include "saccade/circles/multi_ransac.hpp"
#include "saccade/core.hpp"

namespace sc = saccade;

namespace {

/// The points p for which dot(normal, p) = offset.
struct line {
  sc::vec2 normal;
  double offset;
};

struct line_model {
  using datum = sc::vec2;
  using hypothesis = line;
  static constexpr int sample_size = 2;
  double tolerance;

  SACCADE_HOST_DEVICE static bool propose(const sc::array<sc::vec2, 2>& sample, line& guess) {
    guess.normal = normalised(perpendicular(sample[1] - sample[0]));
    guess.offset = dot(guess.normal, sample[0]);
    return !(sample[0] == sample[1]);
  }

  SACCADE_HOST_DEVICE bool is_inlier(const line& guess, sc::vec2 point) const {
    return std::fabs(dot(guess.normal, point) - guess.offset) < tolerance;
  }

  // The rest is optional. It refits the winner to its inliers, by their moments.

  SACCADE_HOST_DEVICE static sc::matrix3 sums(const line& /*guess*/, sc::vec2 point) {
    return outer(sc::vec3{point.x, point.y, 1}, sc::vec3{point.x, point.y, 1});
  }

  SACCADE_HOST_DEVICE static bool refine(const sc::matrix3& total, line& guess) {
    const sc::matrix3 spread = total + (-1 / total.z.z) * outer(total.z, total.z);
    const double along = std::atan2(2 * spread.x.y, spread.x.x - spread.y.y) / 2;
    const sc::vec2 before = guess.normal;
    guess.normal = {-std::sin(along), std::cos(along)};
    guess.offset = dot(guess.normal, sc::vec2{total.z.x, total.z.y}) / total.z.z;
    return std::fabs(cross(before, guess.normal)) > 1e-6;
  }
};

/// Lines with normals at 30°, 80° and 130°, 0, 10 and 20 from the origin, among 400 stray points.
std::vector<sc::vec2> scattered_points() {
  sc::random_sequence random{1, 0, 0};
  std::vector<sc::vec2> points;
  for (int k = 0; k < 3; ++k) {
    const double angle = (30 + 50 * k) * sc::pi / 180;
    const sc::vec2 normal{std::cos(angle), std::sin(angle)};
    for (int count = 0; count < 300 - 100 * k; ++count) {
      points.push_back((10 * k + 0.3 * random.normal()) * normal + random.uniform(-100, 100) * perpendicular(normal));
    }
  }
  for (int count = 0; count < 400; ++count) points.push_back({random.uniform(-100, 100), random.uniform(-100, 100)});
  return points;
}

void find_lines(const auto& backend) {
  auto points = sc::make_list<sc::vec2>(backend, 1000);
  points.upload(scattered_points());
  auto lines = sc::make_list<sc::ransac_result<line>>(backend, 10);
  sc::multi_ransac search{backend, line_model{.tolerance = 1}, points.capacity(), 1, {.min_inliers = 50}};
  search(points, lines);

  std::puts("degrees,offset,inliers");
  for (const auto& found : lines.to_host()) {
    const double side = found.best.normal.y < 0 ? -1 : 1;
    std::printf("%.2f,%.2f,%d\n", std::acos(side * found.best.normal.x) * 180 / sc::pi, side * found.best.offset,
                found.inliers);
  }
}

}  // namespace

int main() try {
  sc::with_best_backend([](const auto& backend) { find_lines(backend); });
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "own_model: %s\n", error.what());
  return 1;
}
