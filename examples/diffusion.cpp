// From a movie of diffusing particles to their diffusion constant, as docs/tutorials/diffusion.md explains it.
#include <cstdio>
#include <map>

#include "saccade/io/frames.hpp"
#include "saccade/regions.hpp"
#include "saccade/tracking.hpp"

namespace sc = saccade;

namespace {

using path = std::map<int, sc::vec2>;  // By frame.

std::map<int, path> track_movie(const auto& backend, sc::io::frame_source& movie) {
  auto frame = sc::upload(backend, movie.next().grey());
  sc::spot_finder find{backend, frame.shape(), {.radius = 5, .dark = true}};
  sc::multi_tracker track{backend, 10'000, sc::brownian<2>{.step = 1.5}, {.max_misses = 3}, sc::distance_cost{5}};
  auto spots = sc::make_list<sc::spot>(backend, track.capacity());
  auto tracks = sc::make_list<typename decltype(track)::track>(backend, track.capacity());
  auto links = sc::make_list<sc::track_link>(backend, 3 * track.capacity());

  std::vector<std::vector<sc::spot>> seen;
  std::map<int, path> paths;
  for (int index = 0; index < movie.size(); ++index) {
    if (index > 0) frame = sc::upload(backend, movie.next().grey());
    find(frame, spots);
    track(spots, index, tracks, links);
    seen.push_back(spots.to_host());
    for (const sc::track_link& link : links.to_host()) {
      const sc::spot& spot = seen[static_cast<std::size_t>(link.frame)][static_cast<std::size_t>(link.detection)];
      paths[link.id][link.frame] = spot.position.as<double>();
    }
  }
  return paths;
}

/// Calls visit(frame, step) for each pair of a path's points that lie `lag` frames apart.
void for_each_step(const std::map<int, path>& paths, int lag, const auto& visit) {
  for (const auto& [id, points] : paths) {
    for (const auto& [frame, point] : points) {
      if (points.contains(frame + lag)) visit(frame, points.at(frame + lag) - point);
    }
  }
}

void remove_drift(std::map<int, path>& paths, int frames) {
  std::map<int, sc::vec3> sums;  // Of the steps from each frame, and their number.
  for_each_step(paths, 1, [&](int frame, sc::vec2 step) { sums[frame] = sums[frame] + sc::vec3{step.x, step.y, 1}; });
  path drift{{0, {}}};
  for (int frame = 0; frame < frames; ++frame)
    drift[frame + 1] = drift[frame] + sc::vec2{sums[frame].x, sums[frame].y} / std::max(sums[frame].z, 1.0);
  for (auto& [id, points] : paths) {
    for (auto& [frame, point] : points) point = point - drift[frame];
  }
}

/// In square pixels a frame.
double diffusion_constant(const std::map<int, path>& paths) {
  double slope = 0;
  for (int lag = 1; lag <= 10; ++lag) {
    sc::vec2 sums{};
    for_each_step(paths, lag, [&](int /*frame*/, sc::vec2 step) { sums = sums + sc::vec2{dot(step, step), 1}; });
    slope += sums.x / sums.y * (lag - 5.5) / 82.5;  // Least squares: 5.5 is the mean lag, and 82.5 the sum of squares.
  }
  return slope / 4;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw std::invalid_argument("usage: diffusion MOVIE PIXELS_PER_MICROMETRE FRAMES_PER_SECOND");
  sc::io::frame_source movie{{argv[1]}};
  std::map<int, path> paths = track_movie(sc::cpu_backend{}, movie);
  std::erase_if(paths, [](const auto& entry) { return entry.second.size() < 25; });
  if (paths.empty()) throw std::runtime_error("no particle was followed through 25 frames");
  remove_drift(paths, movie.size());
  const double constant = diffusion_constant(paths) / sc::square(std::stod(argv[2])) * std::stod(argv[3]);
  std::printf("%zu tracks, D = %.3f µm²/s\n", paths.size(), constant);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
