// Canny for MATLAB and Octave: edges = saccade_canny(images, low, high, sigma), where all after the first may be left
// out.
//
// Their arrays lie column by column, so the library sees each image transposed. Canny treats both axes alike, so the
// edges come back the right way round, and nothing is rearranged but the planes of a colour image.
#include <mex.h>

#include "saccade/edges.hpp"

namespace sc = saccade;

namespace {

using grey_view = sc::image_view<std::uint8_t, sc::host_space>;

double number(const mxArray* argument, const std::string& name) {
  if (mxIsNumeric(argument) && !mxIsComplex(argument) && mxGetNumberOfElements(argument) == 1)
    return mxGetScalar(argument);
  throw std::invalid_argument(name + " must be one real number");
}

template <class Pixel, sc::backend Backend>
void detect(const Backend& backend, sc::image_view<Pixel, sc::host_space> images, const sc::canny_options& options,
            grey_view edges) {
  sc::canny canny{backend, images.shape(), options};
  if constexpr (std::same_as<Backend, sc::cpu_backend>) {
    canny(images, edges);
  } else {
    const auto source = sc::upload(backend, images);
    sc::image found{backend, edges.shape()};
    canny(source, found);
    sc::copy(backend, found, edges);
    backend.synchronize();
  }
}

sc::image<sc::colour<std::uint8_t>> interleave(grey_view planes) {
  auto images = sc::make_image<sc::colour<std::uint8_t>>(sc::cpu_backend{}, planes.extent(), planes.batch() / 3);
  for (int plane = 0; plane < planes.batch(); ++plane) {
    for (int y = 0; y < planes.height(); ++y) {
      for (int x = 0; x < planes.width(); ++x) images(x, y, plane / 3)[plane % 3] = planes(x, y, plane);
    }
  }
  return images;
}

mxArray* find_edges(int count, const mxArray** arguments) {
  if (count < 1 || count > 4) throw std::invalid_argument("usage: edges = saccade_canny(images, low, high, sigma)");
  const mxArray* const images = arguments[0];
  const auto side = [&](mwSize axis) {
    const auto size = axis < mxGetNumberOfDimensions(images) ? mxGetDimensions(images)[axis] : 1;
    return static_cast<int>(sc::min<mwSize>(size, INT32_MAX / 3));
  };
  if (!mxIsUint8(images) || mxIsComplex(images)) throw std::invalid_argument("the images must be uint8");
  if (mxGetNumberOfDimensions(images) > 4 || (side(2) != 1 && side(2) != 3)) {
    throw std::invalid_argument("the images must be rows x columns x channels x frames, with 1 or 3 channels");
  }
  sc::canny_options options;
  if (count > 1) options.low = number(arguments[1], "low");
  if (count > 2) options.high = number(arguments[2], "high");
  if (count > 3) options.sigma = number(arguments[3], "sigma");

  const sc::extent size{side(0), side(1)};
  const auto planes = sc::host_view(static_cast<std::uint8_t*>(mxGetData(images)), size, 0, side(2) * side(3));
  const mwSize sides[]{mwSize(size.width), mwSize(size.height), 1, mwSize(side(3))};
  mxArray* const result = mxCreateLogicalArray(4, sides);
  const auto edges = sc::host_view(static_cast<std::uint8_t*>(mxGetData(result)), size, 0, side(3));
  sc::with_best_backend([&](const auto& backend) {
    if (side(2) == 1) return detect(backend, planes, options, edges);
    detect(backend, interleave(planes).view(), options, edges);
  });
  for (std::uint8_t& edge : sc::span<std::uint8_t, sc::host_space>{edges.data(), size.area() * side(3)}) edge &= 1;
  return result;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): MATLAB's name
void mexFunction(int /*wanted*/, mxArray* results[], int count, const mxArray* arguments[]) {
  try {
    results[0] = find_edges(count, arguments);
  } catch (const std::exception& error) {
    mexErrMsgIdAndTxt("saccade:canny", "%s", error.what());
  }
}
