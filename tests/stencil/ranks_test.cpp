// Morphology, medians and thresholds. A plain loop is the reference everywhere, and OpenCV where it is installed.
#include "saccade/stencil.hpp"
#include "support/backend.hpp"
#include "support/images.hpp"
#ifdef SACCADE_HAS_OPENCV
#include "support/opencv.hpp"
#endif

namespace {

using operation = sc::morphology_operation;

template <class Pixel>
sc::image<Pixel> morphed(const sc::image<Pixel>& picture, operation kind, const sc::structuring_element& element) {
  const test_backend backend;
  const auto source = sc::upload(backend, picture);
  auto target = sc::make_image<Pixel>(backend, picture.extent());
  sc::morphology filter{backend, source.shape(), kind, element};
  run(backend, [&] { filter(source, target); });
  return target.to_host();
}

template <class Pixel>
sc::image<Pixel> median_of(const sc::image<Pixel>& picture, int radius) {
  const test_backend backend;
  const auto source = sc::upload(backend, picture);
  auto target = sc::make_image<Pixel>(backend, picture.extent());
  run(backend, [&] { sc::median_filter(backend, source, radius, target); });
  return target.to_host();
}

/// fill(source, mask) is given a picture in the backend's memory.
template <class Pixel>
grey_image mask_from(const test_backend& backend, const sc::image<Pixel>& picture, const auto& fill) {
  const auto source = sc::upload(backend, picture);
  auto mask = sc::make_mask(backend, picture.extent());
  run(backend, [&] { fill(source, mask); });
  return mask.to_host();
}

/// The pixel of this rank among those under an element, with the border replicated.
template <class Pixel>
sc::image<Pixel> ranked(const sc::image<Pixel>& picture, const sc::structuring_element& element, double share) {
  return draw<Pixel>(picture.extent(), [&](int x, int y) {
    std::vector<double> window;
    for (int dy = -element.radius_y; dy <= element.radius_y; ++dy) {
      for (int dx = -element.reach_at(std::abs(dy)); dx <= element.reach_at(std::abs(dy)); ++dx)
        window.push_back(
            picture(std::clamp(x + dx, 0, picture.width() - 1), std::clamp(y + dy, 0, picture.height() - 1)));
    }
    return sc::quantile(window, share);
  });
}

sc::structuring_element random_element(sc::random_sequence& random, int widest) {
  return {static_cast<sc::element_shape>(random.below(3)), random.below(widest), 1 + random.below(6)};
}

}  // namespace

TEST_CASE("Erosion, dilation and medians equal a plain loop's, in every type", "[stencil]") {
  const auto seed = GENERATE(range<std::uint64_t>(0, 6));
  sc::random_sequence random{seed, 1, 0};
  const grey_image picture = random_image({1 + random.below(110), 1 + random.below(14)}, seed);
  const sc::structuring_element element = random_element(random, 6);
  const auto radius = static_cast<int>(seed % 5);
  const auto check = [&](const auto& typed) {
    CHECK(differences(morphed(typed, operation::erode, element), ranked(typed, element, 0)) == 0);
    CHECK(differences(morphed(typed, operation::dilate, element), ranked(typed, element, 1)) == 0);
    CHECK(differences(median_of(typed, radius), ranked(typed, {.radius = radius}, 0.5)) == 0);
  };
  check(picture);
  check(draw<float>(picture.extent(), [&](int x, int y) { return 0.3 * picture(x, y) - 40; }));
}

TEST_CASE("Morphology on masks equals that on images, and a mask can be a stage's input", "[stencil]") {
  const test_backend backend;
  const auto seed = GENERATE(range<std::uint64_t>(0, 14));
  sc::random_sequence random{seed, 2, 0};
  const grey_image picture = random_image({1 + random.below(seed == 0 ? 9000 : 300), 1 + random.below(30)}, seed);
  const auto kind = static_cast<operation>(seed % 7);
  const sc::structuring_element element = random_element(random, seed < 7 ? 5 : 150);
  const double level = seed < 7 ? 110 : 240 - 230 * static_cast<int>(seed % 2);
  const grey_image binary = draw(picture.extent(), [&](int x, int y) { return picture(x, y) > level ? 255 : 0; });
  auto bits = sc::make_mask(backend, picture.extent());
  sc::morphology filter{backend, bits.shape(), kind, element};
  const auto through = [&](const auto& work) {
    return mask_from(backend, picture, [&](const auto& source, auto& mask) {
      sc::apply(backend, sc::threshold{level}, source, bits);
      work(mask);
    });
  };
  CHECK(differences(through([&](auto& mask) { filter(bits, mask); }), morphed(binary, kind, element)) == 0);
  CHECK(differences(
            through([&](auto& mask) { sc::apply(backend, fuse(sc::erode<2, 1>{}, sc::dilate<2, 1>{}), bits, mask); }),
            morphed(binary, operation::open, {.radius = 2, .radius_y = 1})) == 0);
  CHECK_THROWS_WITH(filter(bits, bits), mentions("apart"));
}

TEST_CASE("Otsu's level lies between two classes, and an adaptive threshold ignores a slope", "[stencil]") {
  const test_backend backend;
  const auto picture = draw<std::uint16_t>({70, 40}, [](int x, int y) { return (x < 20 ? 9000 : 30000) + 10 * y; });
  sc::otsu_threshold otsu{backend, picture.shape(), /*dark=*/true};
  CHECK(count_set(mask_from(backend, picture, std::ref(otsu))) == 20 * 40);
  CHECK(otsu.levels().to_host() == std::vector{9390});

  const auto slope = draw({70, 40}, [](int x, int y) { return 30 + 2 * x - (x % 10 == 5 && y == 20 ? 25 : 0); });
  sc::adaptive_threshold adaptive{backend, slope.shape(), {.radius = 3, .contrast = 10, .dark = true}};
  CHECK(count_set(mask_from(backend, slope, std::ref(adaptive))) == 7);
}

#ifdef SACCADE_HAS_OPENCV
TEST_CASE("Morphology, medians and thresholds equal OpenCV's", "[opencv]") {
  const test_backend backend;
  const auto seed = GENERATE(range<std::uint64_t>(0, 21));
  CAPTURE(seed);
  sc::random_sequence random{seed, 3, 0};
  const grey_image picture = random_image({2 + random.below(200), 2 + random.below(60)}, seed);
  const auto deep = as_type<std::uint16_t>(picture, 251);
  cv::Mat expected;
  const auto distance = [&](const auto& result) { return cv::norm(as_mat(result), expected, cv::NORM_INF); };

  const sc::structuring_element element = random_element(random, 20);
  const int shape =
      std::array{cv::MORPH_RECT, cv::MORPH_ELLIPSE, cv::MORPH_CROSS}[static_cast<std::size_t>(element.shape)];
  const int kind = std::array{cv::MORPH_ERODE,  cv::MORPH_DILATE,   cv::MORPH_OPEN,    cv::MORPH_CLOSE,
                              cv::MORPH_TOPHAT, cv::MORPH_BLACKHAT, cv::MORPH_GRADIENT}[seed % 7];
  const auto check_morphology = [&](const auto& typed) {
    cv::morphologyEx(as_mat(typed), expected, kind,
                     cv::getStructuringElement(shape, {2 * element.radius + 1, 2 * element.radius_y + 1}));
    CHECK(distance(morphed(typed, static_cast<operation>(seed % 7), element)) == 0);
  };
  check_morphology(picture);
  check_morphology(deep);

  const int radius = 1 + static_cast<int>(seed % 5);
  cv::medianBlur(as_mat(picture), expected, 2 * radius + 1);
  CHECK(distance(median_of(picture, radius)) == 0);

  sc::otsu_threshold otsu{backend, picture.shape()};
  sc::otsu_threshold deep_otsu{backend, deep.shape()};
  const double level = cv::threshold(as_mat(picture), expected, 0, 255, cv::THRESH_OTSU);
  CHECK(distance(mask_from(backend, picture, std::ref(otsu))) == 0);
  CHECK(otsu.levels().to_host()[0] == level);
  CHECK(distance(mask_from(backend, deep, std::ref(deep_otsu))) == 0);

  const bool gaussian = seed % 2 == 0;
  sc::adaptive_threshold adaptive{backend, picture.shape(), {.radius = radius, .contrast = 3, .gaussian = gaussian}};
  cv::adaptiveThreshold(as_mat(picture), expected, 255,
                        gaussian ? cv::ADAPTIVE_THRESH_GAUSSIAN_C : cv::ADAPTIVE_THRESH_MEAN_C, cv::THRESH_BINARY,
                        2 * radius + 1, -3);
  // A Gaussian's mean may round the other way.
  const grey_image found = mask_from(backend, picture, std::ref(adaptive));
  CHECK(cv::norm(as_mat(found), expected, cv::NORM_L1) <= (gaussian ? 2 * 255 : 0));
}
#endif
