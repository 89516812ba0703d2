#include "support/evidence.hpp"
#include "support/manoeuvres.hpp"

namespace {

/// A state of the user's own. A target blinks, and is bright in every other frame.
struct blinking_motion {
  struct state {
    sc::vec2f position;
    sc::vec2f velocity;
    int is_bright;
  };

  SACCADE_HOST_DEVICE state operator()(sc::vec2f position, sc::random_sequence& random) const {
    return {position, {}, random.below(2)};
  }
  SACCADE_HOST_DEVICE state operator()(state before, float /*interval*/, sc::random_sequence& /*random*/) const {
    return {before.position, {}, 1 - before.is_bright};
  }
};

struct blinking_likelihood {
  SACCADE_HOST_DEVICE float operator()(const sc::const_evidence_view<test_space>& frame,
                                       const blinking_motion::state& target) const {
    const sc::evidence_sample sample =
        frame(static_cast<int>(std::rint(target.position.x)), static_cast<int>(std::rint(target.position.y)));
    return target.is_bright != 0 ? sample.signal - sample.weight / 2 : 0;
  }
};

/// Links lists of candidates, one for each unit of time, and returns the tracks after each.
std::vector<sc::host_list<sc::linked_track>> linked(const std::vector<std::vector<sc::mover>>& frames,
                                                    const sc::linking_options& options) {
  const test_backend backend;
  sc::track_linker link{backend, options};
  auto candidates = sc::make_list<sc::mover>(backend, 1000);
  auto tracks = sc::make_list<sc::linked_track>(backend, 1000);
  sc::parameter time{backend, 0.0};
  std::vector<sc::host_list<sc::linked_track>> results;
  for (const auto& frame : frames) {
    candidates.upload(frame);
    time.set(static_cast<double>(results.size()));
    run(backend, [&] { link(candidates, time, tracks); });
    results.push_back(tracks.to_host());
  }
  return results;
}

}  // namespace

TEST_CASE("Each filter holds a manoeuvring target that the constant-velocity filter loses, and finds none in noise",
          "[tbd][long]") {
  using examples::filter_kind;
  const test_backend backend;
  const examples::manoeuvre_scene scene{GENERATE(examples::manoeuvre::turning, examples::manoeuvre::random_walk), 2,
                                        101};
  CAPTURE(scene.kind);
  CHECK(examples::follow(backend, scene, filter_kind::constant_velocity).held < 0.9);
  for (const filter_kind filter : {filter_kind::likelihood_ratio, filter_kind::viterbi, filter_kind::particles}) {
    CAPTURE(filter);
    const examples::following result = examples::follow(backend, scene, filter);
    CHECK(result.held >= 0.9);
    CHECK(result.tracks == 1);
    CHECK(examples::follow(backend, scene, filter, false).tracks == 0);
  }
}

TEST_CASE("The particle filter's existence and mean are those of the exact filter, for a user's own functors",
          "[tbd]") {
  const test_backend backend;
  constexpr sc::extent size{6, 4};
  constexpr int frames = 12;
  constexpr sc::particle_filter_options options{.particles = 100'000, .birth_rate = 0.002, .survival = 0.9};
  sc::random_sequence random{11, 0, 0};
  auto evidence = sc::make_image<float>(sc::cpu_backend{}, size, frames);
  std::generate_n(evidence.data(), size.area() * frames, [&] { return static_cast<float>(random.normal()); });
  for (int frame = 3; frame < 9; frame += 2) evidence(4, 1, frame) += 3;
  const auto input = sc::upload(backend, evidence);
  sc::particle_tbd filter{backend, size, blinking_motion{}, blinking_likelihood{}, options};
  sc::parameter time{backend, 0.0};
  const auto update = [&](int frame, double when) {
    time.set(when);
    run(backend, [&] { filter.update(input.view().images(frame), time); });
    return filter.estimate().to_host();
  };

  std::vector<sc::vec2> dark_and_bright(size.area());
  double existence = 0;
  std::vector<double> history;
  for (int frame = 0; frame < frames; ++frame) {
    const double born = options.birth_rate * (1 - existence) / 2;
    double total = 1 - options.survival * existence - 2 * born * static_cast<double>(size.area());
    double present = 0;
    sc::vec2 position{};
    for (int k = 0; sc::vec2 & cell : dark_and_bright) {
      const sc::pixel_index pixel{k % size.width, k / size.width};
      cell = {options.survival * cell.y + born,
              (options.survival * cell.x + born) * std::exp(evidence(pixel.x, pixel.y, frame) - 0.5)};
      present += cell.x + cell.y;
      position = position + (cell.x + cell.y) * pixel.as<double>();
      ++k;
    }
    total += present;
    for (sc::vec2& cell : dark_and_bright) cell = cell / total;
    existence = present / total;

    const sc::target_estimate estimate = update(frame, frame);
    CAPTURE(frame);
    CHECK(estimate.existence == Approx(existence).epsilon(0.04));
    CHECK(norm(estimate.target.position - position / present) < 0.1);
    CHECK(update(0, sc::missing).existence == estimate.existence);
    history.push_back(estimate.existence);
  }
  CHECK(std::ranges::max(history) > 0.8);
  filter.reset();
  CHECK(update(0, 0).existence == history[0]);
  CHECK(update(1, 1).existence == history[1]);
}

TEST_CASE("Tracks keep their identities through a crossing and a gap, and end", "[tbd]") {
  const sc::mover first{{0, 0}, {2, 1}};
  const sc::mover second{{0, 20}, {2, -1}};
  std::vector<std::vector<sc::mover>> frames(30);
  for (std::size_t frame = 0; frame < frames.size(); ++frame) {
    const auto now = [&](const sc::mover& target) {
      return sc::mover{target.position_at(static_cast<double>(frame)), target.velocity};
    };
    if (frame > 0 && frame < 20 && frame != 10) frames[frame].push_back(now(second));
    if (frame < 13 || frame > 16) frames[frame].push_back(now(first));
    if (frame % 3 != 0) frames[frame].push_back({{90, 90}});  // Never three times in a row.
  }
  const auto tracks = linked(frames, {.max_misses = 4});
  CHECK(tracks[1].empty());
  CHECK(tracks[2].size() == 1);
  for (std::size_t frame = 3; frame < 30; ++frame) {
    CAPTURE(frame);
    REQUIRE(tracks[frame].size() == (frame < 24 ? 2 : 1));
    for (int id = 1; const sc::linked_track& track : tracks[frame]) {
      CHECK(track.id == id);
      CHECK(track.position == (id++ == 1 ? first : second).position_at(static_cast<double>(frame)));
    }
  }
  CHECK((tracks[16][0].misses == 4 && tracks[16][0].candidate == -1 && tracks[17][0].hits == 14 &&
         tracks[17][0].candidate == 1));
}

TEST_CASE("The linker's defaults take a crowd, a point that speeds up, and a live track before a lost one", "[tbd]") {
  std::vector<std::vector<sc::mover>> frames(30);
  for (int frame = 0; auto& candidates : frames) {
    candidates.push_back({{0.25 * frame * frame, -100}});
    candidates.push_back({{frame < 13 ? -1.0 : 0.0, -50}});
    if (frame < 3) candidates.push_back({{3, -50}});
    for (int k = 0; k < 610; ++k) candidates.push_back({{20.0 * k, 0.3 * frame}});
    ++frame;
  }
  const auto tracks = linked(frames, {});
  CHECK((tracks[13][1].candidate == 1 && tracks[13][2].candidate == -1));
  REQUIRE(tracks.back().size() == 612);
  CHECK(std::ranges::all_of(tracks.back(), [](const sc::linked_track& track) { return track.hits == 30; }));
  CHECK(tracks.back()[0].velocity.x == Approx(14).margin(1));
}
