#include "saccade/stencil.hpp"
#include "support/applied.hpp"
#include "support/images.hpp"
#ifdef SACCADE_HAS_OPENCV
#include "support/opencv.hpp"
#endif

TEST_CASE("the Laplacian of a Gaussian has its closed forms", "[stencil]") {
  const test_backend backend;
  const auto laplacian = [&](double sigma, auto value) {
    return applied(backend, sc::laplacian_of_gaussian<8>{sigma}, sc::upload(backend, draw<float>({41, 41}, value)))
        .to_host();
  };
  const double sigma = GENERATE(0.5, 2.0);
  CHECK(differences(laplacian(sigma, [](int, int) { return 1000; }), draw({41, 41}, [](int, int) { return 0; })) == 0);
  CHECK(laplacian(sigma, [](int x, int y) { return x * x + 3 * y * y - x * y; })(20, 20) == Approx(8).epsilon(1e-4));

  // A spot of variance 9, blurred to 13.
  const auto spot =
      laplacian(2, [](int x, int y) { return std::exp(-(sc::square(x - 20) + sc::square(y - 20)) / 18.0); });
  CHECK(spot(20, 20) == Approx(-2 * 9 / sc::square(13.0)).epsilon(5e-3));
}

TEST_CASE("filters name a wrong option", "[stencil]") {
  const test_backend backend;
  const sc::shape<std::uint8_t> shape{{9, 9}};
  CHECK_THROWS_WITH(sc::gaussian_blur(backend, shape, {.size = {4, 3}}), mentions("size is 4"));
  CHECK_THROWS_WITH(sc::gaussian_blur(backend, shape, 0.0), mentions("sigma is 0"));
  CHECK_THROWS_WITH(sc::separable_filter(backend, {}, {1}), mentions("taps is 0"));
  CHECK_THROWS_WITH(sc::separable_filter(backend, {1}, {sc::missing}), mentions("tap is nan"));
}

#ifdef SACCADE_HAS_OPENCV
namespace {

constexpr std::array borders{
    std::pair{sc::border_rule::replicate, cv::BORDER_REPLICATE},
    std::pair{sc::border_rule::mirror, cv::BORDER_REFLECT_101}, std::pair{sc::border_rule::reflect, cv::BORDER_REFLECT},
    std::pair{sc::border_rule::zero, cv::BORDER_CONSTANT}, std::pair{sc::border_rule::wrap, cv::BORDER_WRAP}};

template <class Pixel>
double blur_error(const sc::image<Pixel>& source, const sc::gaussian_options& options,
                  int border = cv::BORDER_DEFAULT) {
  const test_backend backend;
  const auto frame = sc::upload(backend, source);
  auto blurred = sc::make_image<Pixel>(backend, frame.extent());
  const sc::gaussian_blur blur{backend, frame.shape(), options};
  run(backend, [&] { blur(frame, blurred); });
  cv::Mat expected;
  cv::GaussianBlur(as_mat(source), expected, {options.size.width, options.size.height}, options.sigma, options.sigma_y,
                   border);
  return distance_to(blurred, expected);
}

}  // namespace

TEST_CASE("the Gaussian equals OpenCV's at any sigma", "[opencv]") {
  const double sigma = GENERATE(0.3, 0.75, 1.0, 1.25, 1.4, 2.75, 9.0, 64.0, sc::max_sigma);
  const auto source = random_image(GENERATE(sc::extent{3, 2}, sc::extent{150, 70}), 4);
  CHECK(blur_error(source, {.sigma = sigma}) == 0);
  const test_backend backend;
  CHECK(differences(applied(backend, sc::gaussian<4>{sigma}, sc::upload(backend, source)).to_host(),
                    opencv_blur(source, sigma, 9)) == 0);
}

TEST_CASE("the Gaussian equals OpenCV's over random sizes, kernels, borders and channels", "[opencv]") {
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    sc::random_sequence random{seed, 4, 0};
    const sc::extent size{1 + random.below(seed % 10 == 0 ? 1000 : 1 << random.below(8)),
                          1 + random.below(1 << random.below(7))};
    const auto [rule, border] = borders[seed % borders.size()];
    sc::gaussian_options options{random.uniform(0.1, 3), random.below(2) * random.uniform(0.1, 3), {}, rule};
    if (random.below(2) == 0) options.size = {1 + 2 * random.below(8), 1 + 2 * random.below(8)};
    if (options.size.width > 0 && random.below(2) == 0) options.sigma = options.sigma_y = 0;
    CAPTURE(seed, size.width, size.height, options.sigma, options.sigma_y, options.size.width, options.size.height,
            border);
    CHECK(blur_error(random_image(size, seed), options, border) == 0);
    CHECK(blur_error(random_colours(size, seed), options, border) == 0);
  }
}

TEST_CASE("16-bit and float images are blurred as by OpenCV, within rounding", "[opencv]") {
  const auto source = random_image({150, 70}, 4);
  const int taps = GENERATE(5, 9, 21);
  const sc::gaussian_options options{.sigma = 1.7, .size = {taps, taps}};
  CHECK(blur_error(as_type<float>(source), options) < 1e-3);
  CHECK(blur_error(as_type<std::uint16_t>(source, 257), options) <= 2);
}

TEST_CASE("separable filters equal OpenCV's, as a stage and with any taps", "[opencv]") {
  const test_backend backend;
  const auto source = random_image(GENERATE(sc::extent{2, 3}, sc::extent{500, 37}), 6);
  const auto frame = sc::upload(backend, source);
  const auto by_opencv = [&](const std::vector<double>& rows, const std::vector<double>& columns, int border) {
    cv::Mat padded;
    cv::Mat filtered;
    cv::copyMakeBorder(as_mat(source), padded, 9, 9, 9, 9, border);
    cv::sepFilter2D(padded, filtered, CV_32F, rows, columns);
    return filtered(cv::Rect{9, 9, source.width(), source.height()});
  };
  const sc::separable<2, 1> stage{{1, -2, 0.5, 4, 3}, {0.25, 1, -3}};
  CHECK(distance_to(applied(backend, stage, frame), by_opencv({1, -2, 0.5, 4, 3}, {0.25, 1, -3}, cv::BORDER_DEFAULT)) ==
        0);
  CHECK(distance_to(applied(backend, sc::with_border<sc::border_rule::zero>(stage), frame),
                    by_opencv({1, -2, 0.5, 4, 3}, {0.25, 1, -3}, cv::BORDER_CONSTANT)) == 0);

  const std::vector<double> even{1, 2, -4, 0.5, 0, 7};
  const std::vector<double> odd{3, -1, 0.25, 1, 1, 2, -2};
  auto filtered = sc::make_image<float>(backend, frame.extent());
  for (const auto& [rule, border] : borders) {
    const sc::separable_filter filter{backend, even, odd, rule};
    run(backend, [&] { filter(frame, filtered); });
    CHECK(distance_to(filtered, by_opencv(even, odd, border)) == 0);
  }
}
#endif
