#include "saccade/edges/suppression.hpp"
#include "saccade/stencil.hpp"
#include "support/applied.hpp"
#include "support/images.hpp"

namespace {

/// Depends on every pixel of its window, and on which is where.
template <int RadiusX, int RadiusY, sc::border_rule Border>
struct scramble {
  static constexpr int radius_x = RadiusX;
  static constexpr int radius_y = RadiusY;
  static constexpr auto border = Border;

  SACCADE_HOST_DEVICE std::uint8_t operator()(auto window) const {
    auto hash = static_cast<unsigned>(window.x() + 5 * window.y() + 11 * window.image());
    for (int dy = -radius_y; dy <= radius_y; ++dy) {
      for (int dx = -radius_x; dx <= radius_x; ++dx) hash = 3 * hash + window(dx, dy);
    }
    return static_cast<std::uint8_t>(hash);
  }
};

/// The stage's definition, as a plain loop that shares nothing with the library.
template <class Stage>
grey_image plainly(const Stage& /*stage*/, const grey_image& source) {
  const auto fold = [](int index, int size) {
    if (Stage::border == sc::border_rule::replicate || size == 1) return std::clamp(index, 0, size - 1);
    if (Stage::border == sc::border_rule::reflect) {
      const int phase = (index < 0 ? -1 - index : index) % (2 * size);
      return std::min(phase, 2 * size - 1 - phase);
    }
    const int phase = std::abs(index) % (2 * size - 2);
    return std::min(phase, 2 * size - 2 - phase);
  };
  return draw(source.extent(), [&](int x, int y) {
    auto hash = static_cast<unsigned>(x + 5 * y);
    for (int v = y - Stage::radius_y; v <= y + Stage::radius_y; ++v) {
      for (int u = x - Stage::radius_x; u <= x + Stage::radius_x; ++u) {
        const bool zero = Stage::border == sc::border_rule::zero && !source.extent().contains(u, v);
        hash = 3 * hash + (zero ? 0U : source(fold(u, source.width()), fold(v, source.height())));
      }
    }
    return hash % 256;
  });
}

struct invert {
  SACCADE_HOST_DEVICE std::uint8_t operator()(std::uint8_t value) const {
    return static_cast<std::uint8_t>(255 - value);
  }
};

struct clip_highlights {
  static constexpr int radius = 0;
  float limit;
  SACCADE_HOST_DEVICE float operator()(auto window) const { return sc::min<float>(window(0, 0), limit); }
};

struct add_offset {
  static constexpr int radius = 0;
  sc::span<const int, test_space> offsets;
  int offset = 0;

  auto reads() const { return offsets; }
  SACCADE_HOST_DEVICE add_offset for_image(int image) const { return {offsets, offsets[image]}; }
  SACCADE_HOST_DEVICE int operator()(auto window) const { return window(0, 0) + offset; }
};

struct weighted_gradient : sc::gradient<float> {
  float weight;
};
struct attach_weight {
  SACCADE_HOST_DEVICE weighted_gradient operator()(std::uint8_t /*value*/) const { return {{1, 2}, 7}; }
};
struct weight_above {
  static constexpr int radius = 1;
  SACCADE_HOST_DEVICE float operator()(auto window) const { return window(0, -1).weight; }
};

/// A user's own kernel.
template <class Chain>
struct evaluate_each_pixel {
  Chain chain;
  sc::image_view<const std::uint8_t, test_space> source;
  sc::image_view<std::uint8_t, test_space> target;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int image) const {
    target(x, y, image) = sc::evaluate(chain, source, x, y, image);
  }
};

sc::extent awkward_extent() {
  return GENERATE(sc::extent{1, 1}, sc::extent{1, 70}, sc::extent{70, 1}, sc::extent{2, 3}, sc::extent{64, 32},
                  sc::extent{65, 33}, sc::extent{127, 66}, sc::extent{1025, 9}, sc::extent{2051, 70});
}

constexpr scramble<2, 1, sc::border_rule::mirror> first;
constexpr scramble<1, 1, sc::border_rule::zero> second;
constexpr scramble<0, 3, sc::border_rule::replicate> third;
constexpr scramble<5, 2, sc::border_rule::reflect> fourth;

}  // namespace

TEST_CASE("a fused chain equals plain loops run one by one, borders included", "[stencil]") {
  const test_backend backend;
  const auto source = random_image(awkward_extent(), 1);
  auto expected = plainly(first, source);
  expected = draw(source.extent(), [&](int x, int y) { return 255 - expected(x, y); });
  expected = plainly(fourth, plainly(third, plainly(second, expected)));

  const auto chain = sc::fuse(sc::fuse(first, sc::pointwise(invert{})), second, third, fourth);
  CHECK(differences(applied(backend, chain, sc::upload(backend, source)).to_host(), expected) == 0);
}

TEST_CASE("a user's own kernel gets the engine's pixels, in batches and unaligned regions", "[stencil]") {
  const test_backend backend;
  auto whole = sc::make_image<std::uint8_t>(backend, {150, 60}, 3);
  for (int image = 0; image < 3; ++image) {
    sc::copy(backend, random_image(whole.extent(), static_cast<unsigned>(image)), whole.view().images(image));
  }
  const sc::rectangle area{GENERATE(0, 1, 2, 3), 5, 139, 50};
  const auto chain = sc::fuse(first, second);
  auto by_engine = sc::make_image<std::uint8_t>(backend, whole.extent(), 3);
  auto by_hand = sc::make_image<std::uint8_t>(backend, whole.extent(), 3);
  run(backend, [&] {
    sc::apply(backend, chain, whole.view().region(area), by_engine.view().region(area));
    backend.for_each({area.width, area.height, 3}, evaluate_each_pixel<decltype(chain)>{
                                                       chain, whole.view().region(area), by_hand.view().region(area)});
  });
  CHECK(count_set(by_hand.to_host()) > 20000);
  CHECK(differences(by_engine.to_host(), by_hand.to_host()) == 0);
}

TEST_CASE("a user's float stage fuses with the built-in ones", "[stencil]") {
  const test_backend backend;
  const auto source = sc::upload(backend, random_image({200, 90}, 5));
  const clip_highlights clip{200};
  const sc::gaussian<2> blur{1.0};
  const auto fused = applied(backend, sc::fuse(clip, blur, sc::sobel{}, sc::suppress_non_maxima{}), source).to_host();

  const auto blurred = applied(backend, blur, applied(backend, clip, source));
  const auto apart = applied(backend, sc::suppress_non_maxima{}, applied(backend, sc::sobel{}, blurred)).to_host();
  CHECK(differences(fused, draw<float>(fused.extent(), [](int, int) { return 0; })) > 1000);
  CHECK(differences(fused, apart, 1e-3) <= 5);  // Rounding may settle a tie differently.

  const auto pixels = source.to_host();
  double sum = 0;
  double weight = 0;
  for (int k = 0; k < 25; ++k) {
    const int dx = k % 5 - 2;
    const int dy = k / 5 - 2;
    weight += std::exp(-0.5 * (dx * dx + dy * dy));
    sum += std::exp(-0.5 * (dx * dx + dy * dy)) * std::min<int>(pixels(std::abs(dx), 40 + dy), 200);
  }
  CHECK(blurred.to_host()(0, 40) == Approx(sum / weight).epsilon(1e-5));
}

TEST_CASE("a stage reads a value of its own for each image", "[stencil]") {
  const test_backend backend;
  const auto offsets = sc::upload(backend, std::vector{-7, 300});
  const auto zeros = sc::make_image<std::uint8_t>(backend, {70, 3}, 2);
  const auto sums = applied(backend, add_offset{offsets}, zeros).to_host();
  CHECK(sums(69, 2, 0) == -7);
  CHECK(sums(0, 0, 1) == 300);
  const auto bytes = applied(backend, sc::fuse(add_offset{offsets}, sc::convert<std::uint8_t>{}), zeros).to_host();
  CHECK(bytes(69, 2, 0) == 0);
  CHECK(bytes(0, 0, 1) == 255);
  auto target = sc::make_image<int>(backend, zeros.extent(), 2);
  CHECK_THROWS_WITH(sc::apply(backend, add_offset{{offsets.data(), 1}}, zeros, target), mentions("one for each image"));
}

TEST_CASE("stages read a second image, one for the batch or one for each", "[stencil]") {
  const test_backend backend;
  const sc::extent size{131, 40};
  const auto pixels = random_image(size, 1);
  const auto dark = draw<float>(size, [](int x, int y) { return x % 7 - 0.5 * y; });
  const auto flat = draw<std::uint16_t>(size, [](int x, int y) { return x + 2 * y; });
  auto frames = sc::make_image<std::uint8_t>(backend, size, 2);
  auto flats = sc::make_image<std::uint16_t>(backend, size, 2);
  sc::copy(backend, pixels, frames.view().images(1));
  sc::copy(backend, flat, flats.view().images(1));
  const auto darks = sc::upload(backend, dark);

  const auto chain = sc::fuse(sc::subtract_image(darks), sc::flat_field(flats, 100));
  const auto corrected = applied(backend, chain, frames).to_host();
  const auto expected =
      draw<float>(size, [&](int x, int y) { return 100.0 * (pixels(x, y) - double{dark(x, y)}) / flat(x, y); });
  CHECK(std::isnan(corrected(50, 20, 0)));
  CHECK(std::isnan(corrected(0, 0, 1)));
  CHECK(differences(corrected.view().images(1), expected, 1e-2) == 1);

  const auto background = random_image(size, 2);
  const auto change = applied(backend, sc::absolute_difference(sc::upload(backend, background)), frames).to_host();
  CHECK(differences(change.view().images(1),
                    draw(size, [&](int x, int y) { return std::abs(pixels(x, y) - background(x, y)); })) == 0);
}

TEST_CASE("each channel meets its own of a second image", "[stencil]") {
  const test_backend backend;
  const auto first_colours = random_colours({70, 9}, 1);
  const auto second_colours = random_colours({70, 9}, 2);
  const auto background = sc::upload(backend, second_colours);
  const auto change =
      applied(backend, sc::per_channel(sc::absolute_difference(background)), sc::upload(backend, first_colours))
          .to_host();
  for (int k = 0; k < 3; ++k) CHECK(change(69, 5)[k] == std::abs(first_colours(69, 5)[k] - second_colours(69, 5)[k]));
}

TEST_CASE("a struct derived from one with planes keeps its own members", "[stencil]") {
  const test_backend backend;
  const auto zeros = sc::make_image<std::uint8_t>(backend, {70, 3});
  CHECK(applied(backend, sc::fuse(sc::pointwise(attach_weight{}), weight_above{}), zeros).to_host()(5, 1) == 7);
}

TEST_CASE("a chain that gives bool fills a bit mask", "[stencil]") {
  const test_backend backend;
  const auto source = random_image(awkward_extent(), 2);
  const auto there = sc::upload(backend, source);
  auto mask = sc::make_mask(backend, source.extent());
  run(backend, [&] { sc::apply(backend, sc::threshold{100.9999999}, there, mask); });
  const auto expected = draw(source.extent(), [&](int x, int y) { return source(x, y) > 100 ? 255 : 0; });
  CHECK(differences(mask.to_host(), expected) == 0);
}

TEST_CASE("apply refuses a target of another size or in the source's place", "[stencil]") {
  const test_backend backend;
  auto image = sc::make_image<std::uint8_t>(backend, {8, 8});
  auto other = sc::make_image<std::uint8_t>(backend, {8, 7});
  CHECK_THROWS_WITH(sc::apply(backend, sc::pointwise(invert{}), image, other), mentions("8x7"));
  CHECK_THROWS_WITH(sc::apply(backend, sc::pointwise(invert{}), image, image), mentions("input's memory"));
  CHECK_THROWS_WITH(
      sc::apply(backend, sc::absolute_difference(other), image, sc::make_image<std::uint8_t>(backend, {8, 8})),
      mentions("second image"));
  CHECK_THROWS_WITH(sc::gaussian<2>{-1.0}, mentions("sigma is -1"));
}

#ifndef __CUDACC__
TEST_CASE("every instruction set and thread count gives the same bits", "[stencil]") {
  const auto source = sc::upload(sc::cpu_backend{}, random_image({700, 301}, 3));
  const auto chain = sc::fuse(clip_highlights{200}, sc::gaussian<2>{1.0}, sc::sobel{}, sc::suppress_non_maxima{});
  const auto expected = applied({1, sc::instruction_set::baseline}, chain, source);
  CHECK(differences(applied({3, sc::instruction_set::avx2}, chain, source), expected) == 0);
  CHECK(differences(applied({5, sc::instruction_set::avx512}, chain, source), expected) == 0);
}
#endif
