#include "saccade/io/images.hpp"
#include "saccade/warp.hpp"
#include "support/backend.hpp"
#include "support/data.hpp"
#include "support/images.hpp"
#include "support/moving_scenes.hpp"

namespace {

template <class Pixel>
sc::alignment alignment_of(const sc::image<Pixel>& reference, const sc::image<Pixel>& frame,
                           sc::warp_model model = sc::warp_model::simplest) {
  const test_backend backend;
  const auto both = std::pair{sc::upload(backend, reference), sc::upload(backend, frame)};
  const sc::extent largest{std::max(reference.width(), frame.width()), std::max(reference.height(), frame.height())};
  sc::registration align{backend, sc::shape<Pixel>{largest}, {model}};
  auto found = sc::make_result<sc::alignment>(backend);
  run(backend, [&] {
    align.set_reference(both.first);
    align(both.second, found);
  });
  return found.to_host();
}

constexpr sc::extent view{400, 300};
const sc::homography half_turn = sc::affine_map::rotation({199.5, 149.5}, sc::pi);

sc::image<float> texture_after(const sc::homography& motion) { return random_texture(view, 7, motion.inverse()); }

void paste(sc::image<float>& picture, sc::rectangle area, std::uint64_t seed) {
  sc::copy(sc::cpu_backend{}, random_texture({area.width, area.height}, seed), picture.view().region(area));
}

}  // namespace

TEST_CASE("a registration finds the simplest motion of a texture", "[warp]") {
  const sc::homography turn = sc::affine_map::rotation({50, 80}, 0.085, 1.03);
  const sc::homography tilt{{{1.01, 0.02, -20}, {-0.03, 0.98, 15}, {1e-4, -8e-5, 1}}};
  const auto reference = texture_after({});
  for (const auto& [motion, model] : {std::pair{sc::homography{}, sc::warp_model::shift},
                                      {moved_by({0.3, -0.1}), sc::warp_model::shift},
                                      {moved_by({-39.6, 27.3}), sc::warp_model::shift},
                                      {turn, sc::warp_model::similarity},
                                      {half_turn * turn, sc::warp_model::similarity},
                                      {tilt, sc::warp_model::homography}}) {
    const auto frame = texture_after(motion);
    const auto dimmer =
        draw<float>(view, [&](int x, int y) { return 1000 + 0.1 * y + frame(x, y) * (0.3 + 0.001 * x); });
    for (const sc::alignment& found : {alignment_of(reference, dimmer),
                                       alignment_of(as_type<std::uint8_t>(reference), as_type<std::uint8_t>(frame))}) {
      CHECK(worst_error(found.to_frame, motion, view) < 0.1);
      CHECK(found.model == model);
      CHECK(found.matches > 100);
    }
  }
  CHECK(alignment_of(reference, texture_after(moved_by({3.3, 1}))).to_frame.matrix.x.x == 1);
  CHECK(alignment_of(reference, texture_after(moved_by({3.3, 1})), sc::warp_model::homography).model ==
        sc::warp_model::homography);
  CHECK(alignment_of(reference, texture_after(tilt), sc::warp_model::similarity).scatter > 1);
  CHECK(alignment_of(reference, texture_after(half_turn), sc::warp_model::shift).status ==
        sc::alignment_status::model_too_simple);
  CHECK(alignment_of(reference, random_texture(view, 8)).status == sc::alignment_status::no_match);
  CHECK(worst_error(alignment_of(reference, random_texture({401, 250}, 7, turn.inverse())).to_frame, turn, view) < 0.1);
}

TEST_CASE("captions, gaps and things that move do not pull a registration", "[warp]") {
  const sc::homography motion = moved_by(GENERATE(sc::vec2{0, 0}, sc::vec2{0.8, -0.5}, sc::vec2{17.2, 6.4}));
  auto reference = texture_after({});
  auto frame = texture_after(motion);
  paste(reference, {20, 240, 360, 50}, 1);
  paste(frame, {20, 240, 360, 50}, 1);
  paste(reference, {200, 40, 130, 130}, 2);
  paste(frame, {185, 47, 130, 130}, 2);
  for (int y = 0; y < view.height; ++y) frame(77, y) = frame(y, 7 * y % 41) = static_cast<float>(sc::missing);
  sc::fill(sc::cpu_backend{}, reference.view().region({0, 0, 60, 60}), static_cast<float>(sc::missing));
  CHECK(worst_error(alignment_of(reference, frame).to_frame, motion, view) < 0.1);
}

TEST_CASE("a registration follows stars through seeing, flaws, rotation and a meridian flip", "[warp]") {
  const std::uint64_t seed = GENERATE(1U, 2U, 3U);
  const flawed_sky sky{view, seed};
  const auto reference = sky.exposure({.mover = sc::vec2{200, 150}});
  for (const sc::homography& motion : {moved_by({0.7, -0.9}), moved_by({-31.4, 12.2}), half_turn * moved_by({5, 8}),
                                       sc::homography{sc::affine_map::rotation({180, 170}, 0.7)}}) {
    const auto frame =
        sky.exposure({.motion = motion, .sigma = 1.7, .transparency = 0.6, .mover = sc::vec2{207, 146}, .step = 1});
    CHECK(worst_error(alignment_of(reference, frame).to_frame, motion, view) < 0.3);
  }
}

TEST_CASE("the steps of a compressed sky are not taken for features", "[warp]") {
  const auto compressed = [](const sc::homography& motion, std::uint64_t step) {
    auto sky = draw<float>(view, [&](int x, int y) {
      return sc::random_sequence{1, step, static_cast<std::uint64_t>(y / 8 * 100 + x / 8)}.below(6) == 0 ? 21 : 20;
    });
    sc::random_sequence random{5, 0, 0};
    for (int k = 0; k < 12; ++k)
      flawed_sky::add_spot(sky, motion({random.uniform(0, 400), random.uniform(0, 300)}), 1.3, 300 - 20 * k);
    return as_type<std::uint8_t>(sky);
  };
  const sc::homography motion = sc::affine_map::rotation({190, 155}, sc::pi + 0.01);
  CHECK(worst_error(alignment_of(compressed({}, 0), compressed(motion, 1)).to_frame, motion, view) < 0.2);
}

TEST_CASE("warm columns are not taken for the scene", "[warp]") {
  const flawed_sky sky{view, GENERATE(1U, 2U, 3U), 10, 0};
  const auto with_columns = [](sc::image<float> frame) {
    for (int k = 0; k < 6; ++k) {
      for (int y = 0; y < view.height; ++y) frame(30 + 61 * k, y) += static_cast<float>(4 << k);
    }
    return frame;
  };
  const auto reference = with_columns(sky.exposure({}));
  const sc::homography motion = moved_by({8.2, -5.5});
  CHECK(worst_error(alignment_of(reference, with_columns(sky.exposure({.motion = motion, .step = 1}))).to_frame, motion,
                    view) < 0.3);
  CHECK(alignment_of(reference, with_columns(sky.exposure({.transparency = 0, .step = 1}))).status !=
        sc::alignment_status::ok);
}

TEST_CASE("four stars give a slight rotation, whatever size the registration was built for", "[warp]") {
  const test_backend backend;
  const flawed_sky sky{view, 2, 4, 0};
  const sc::homography motion = sc::affine_map::rotation({-900, 400}, GENERATE(0.003, 0.01));
  const auto reference = sky.exposure({});
  const auto frame = sky.exposure({.motion = motion, .step = 1});
  sc::registration align{backend, sc::shape<float>{{1500, 1000}}};
  auto found = sc::make_result<sc::alignment>(backend);
  const auto both = std::pair{sc::upload(backend, reference), sc::upload(backend, frame)};
  align.set_reference(both.first);
  align(both.second, found);
  CHECK(worst_error(found.to_host().to_frame, motion, view) < 0.2);
  CHECK(worst_error(found.to_host().to_frame, alignment_of(reference, frame).to_frame, view) == 0);
}

TEST_CASE("with nothing to hold on to, a registration says so", "[warp]") {
  const std::uint64_t seed = GENERATE(1U, 2U, 3U);
  const flawed_sky sky{view, seed};
  const auto refusal = [](const sc::image<float>& reference, const sc::image<float>& frame) {
    const sc::alignment found = alignment_of(reference, frame);
    CHECK(std::isnan(found.to_frame.matrix.x.z));
    CHECK(found.status != sc::alignment_status::ok);
    return found.status;
  };
  const auto cloud = sky.exposure({.transparency = 0, .step = 1});
  refusal(sky.exposure({}), cloud);
  refusal(sky.exposure({.transparency = 0}), cloud);
  refusal(sky.exposure({}), flawed_sky{view, seed + 10}.exposure({}));

  const flawed_sky empty{view, seed, 0, 0};
  CHECK(refusal(empty.exposure({}), sky.exposure({})) == sc::alignment_status::featureless_reference);
  CHECK(refusal(sky.exposure({}), empty.exposure({})) == sc::alignment_status::featureless_frame);
  CHECK(refusal(empty.exposure({.mover = sc::vec2{99, 99}}), empty.exposure({.mover = sc::vec2{102, 97}, .step = 1})) ==
        sc::alignment_status::lone_source);
  for (const sc::extent size : {sc::extent{1, 1}, {7, 300}, {40, 40}}) {
    for (const double level : {0.0, sc::missing, sc::infinity}) {
      const auto flat = draw<float>(size, [&](int, int) { return level; });
      refusal(flat, flat);
    }
  }
}

TEST_CASE("a captured registration steadies each new frame", "[warp]") {
  const test_backend backend;
  const auto reference = texture_after({});
  auto frame = sc::upload(backend, reference);
  sc::image steady{backend, frame.shape()};
  auto found = sc::make_result<sc::alignment>(backend);
  sc::registration align{backend, frame.shape()};
  auto graph = backend.capture([&] {
    align(frame, found);
    sc::warp(backend, frame, found, steady, sc::cubic_sampler{});
  });
  graph.replay();
  CHECK(found.to_host().status == sc::alignment_status::no_reference);
  CHECK(std::isnan(steady.to_host()(200, 150)));

  align.set_reference(frame);
  for (const sc::vec2 offset : {sc::vec2{4.5, -2.2}, {-11, 7.7}}) {
    const auto moved = texture_after(moved_by(offset));
    sc::copy(backend, moved, frame);
    graph.replay();
    const sc::rectangle inner{20, 20, 360, 260};
    CHECK(differences(steady.to_host().view().region(inner), reference.view().region(inner), 3) == 0);
  }
  CHECK_THROWS_WITH(align.set_reference(sc::make_image<float>(backend, {401, 300})), mentions("401x300"));
}

TEST_CASE("known warps of photographs are recovered", "[warp][data]") {
  const grey_image mosaic = sc::io::read_grey_image(readable(data_directory() / "edges/mosaic_4k.png"));
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    sc::random_sequence random{seed, 0, 0};
    const sc::extent size = seed % 3 == 0 ? sc::extent{1920, 1080} : sc::extent{640, 480};
    const sc::homography crop = moved_by({200.0 + random.below(1400), 200.0 + random.below(600)});
    const double tilt = seed % 2 == 0 ? 0 : 0.04 / size.width;
    const sc::homography motion =
        sc::homography{{{1, 0, random.uniform(-28, 28)}, {0, 1, random.uniform(-28, 28)}, {tilt, -tilt, 1}}} *
        sc::affine_map::rotation({size.width / 2.0, size.height / 2.0}, random.uniform(-5, 5) * sc::pi / 180);
    const auto seen = [&](const sc::homography& mapping) {
      auto picture = sc::make_image<std::uint8_t>(sc::cpu_backend{}, size);
      sc::warp(sc::cpu_backend{}, mosaic, mapping, picture, sc::cubic_sampler{});
      return picture;
    };
    CAPTURE(seed);
    CHECK(worst_error(alignment_of(seen(crop), seen(crop * motion.inverse())).to_frame, motion, size) < 0.1);
  }
}
