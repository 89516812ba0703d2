// Views of OpenCV's matrices, and matrices over views. Nothing is copied, so the owner must outlive both.
#pragma once

#include <opencv2/core.hpp>
#include <opencv2/core/cuda.hpp>

#include "saccade/interop/detail/strided.hpp"

namespace saccade {

SACCADE_DETAIL_MISTAKE(pixel_not_named, "name the matrix's pixel type, as in host_view<std::uint8_t>(matrix)")

namespace detail {

template <class Pixel, class Plain = std::remove_const_t<Pixel>>
constexpr int opencv_type() {
  static_assert(std::is_arithmetic_v<sample_of<Plain>>,
                "saccade: a matrix's pixels must be numbers, or a colour<T, Channels> in place of a cv::Vec");
  return CV_MAKETYPE(cv::traits::Depth<sample_of<Plain>>::value, pixel_traits<Plain>::channels);
}

/// A temporary that is the only owner of its pixels would take them with it. A region of another matrix does not.
inline void require_lasting(const int* owners) {
  if (owners != nullptr && *owners == 1) reject("the matrix", "a temporary", "kept for as long as its view");
}

/// A `Matrix` that is const gives const pixels.
template <class Pixel, class Space, class Matrix>
auto view_of_matrix(Matrix& matrix, std::vector<strided_axis> axes) {
  if (matrix.empty()) reject("the matrix", "empty", "allocated first");
  if (matrix.type() != opencv_type<Pixel>()) {
    reject("the matrix's type", cv::typeToString(matrix.type()), cv::typeToString(opencv_type<Pixel>()));
  }
  using pixel = const_like<Pixel, Matrix>;
  return strided_layout{std::move(axes)}.image_at<pixel, Space>(reinterpret_cast<pixel*>(matrix.data));
}

template <class Matrix, class Image>
Matrix matrix_over(Image&& image) {
  static_assert(std::is_reference_v<Image> || std::copyable<std::remove_const_t<Image>>,
                "saccade: the matrix would outlive this temporary image; keep the image in a variable");
  const auto view = image.view();
  using pixel = typename decltype(view)::value_type;
  require_equal("the batch size", view.batch(), 1);
  return {view.height(), view.width(), opencv_type<pixel>(), const_cast<pixel*>(view.data()),
          static_cast<std::size_t>(view.pitch())};
}

template <class T, class Base>
concept is_a = std::derived_from<std::remove_cvref_t<T>, Base>;

}  // namespace detail

/// Views a cv::Mat, or a region of one; with three dimensions it is a batch. Throws if it is empty, or not of `Pixel`.
template <class Pixel, detail::is_a<cv::Mat> Matrix>
auto host_view(Matrix&& matrix) {
  if (!std::is_reference_v<Matrix> && matrix.u != nullptr) detail::require_lasting(&matrix.u->refcount);
  std::vector<detail::strided_axis> axes;
  for (int k = 0; k < matrix.dims; ++k) axes.push_back({matrix.size[k], static_cast<std::int64_t>(matrix.step[k])});
  return detail::view_of_matrix<Pixel, host_space>(matrix, std::move(axes));
}

/// The same for a cv::cuda::GpuMat.
template <class Pixel, detail::is_a<cv::cuda::GpuMat> Matrix>
auto device_view(Matrix&& matrix) {
  if (!std::is_reference_v<Matrix>) detail::require_lasting(matrix.refcount);
  return detail::view_of_matrix<Pixel, device_space>(matrix,
                                                     {{matrix.rows, static_cast<std::int64_t>(matrix.step)},
                                                      {matrix.cols, static_cast<std::int64_t>(matrix.elemSize())}});
}

// These are errors that say what is wrong.
template <class Pixel, detail::is_a<cv::cuda::GpuMat> Matrix>
auto host_view(Matrix&& /*matrix*/) {
  static_assert(detail::gpu_memory_on_host<Pixel>::value);
}
template <class Pixel, detail::is_a<cv::Mat> Matrix>
auto device_view(Matrix&& /*matrix*/) {
  static_assert(detail::host_memory_on_gpu<Pixel>::value);
}
template <std::same_as<cv::Mat> Matrix>
auto host_view(const Matrix& /*matrix*/) {
  static_assert(detail::pixel_not_named<Matrix>::value);
}
template <std::same_as<cv::cuda::GpuMat> Matrix>
auto device_view(const Matrix& /*matrix*/) {
  static_assert(detail::pixel_not_named<Matrix>::value);
}

/// A cv::Mat over one image in host memory, or a view of one. OpenCV does not keep to const. Throws for a batch.
template <detail::within<host_space> Image>
cv::Mat as_mat(Image&& image) {
  return detail::matrix_over<cv::Mat>(std::forward<Image>(image));
}

/// The same in GPU memory.
template <detail::within<device_space> Image>
cv::cuda::GpuMat as_gpu_mat(Image&& image) {
  return detail::matrix_over<cv::cuda::GpuMat>(std::forward<Image>(image));
}

}  // namespace saccade
