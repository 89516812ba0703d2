// What the containers of other libraries have in common: an array with strides, and the checks that make a view of one.
#pragma once

#include <vector>

#include "saccade/core/colour.hpp"
#include "saccade/core/views.hpp"

namespace saccade::detail {

/// As NumPy would name it.
template <class Sample>
std::string sample_name() {
  static_assert(std::is_arithmetic_v<Sample>,
                "saccade: another library's pixels must be numbers, or colours of numbers");
  const std::string bits = describe(8 * sizeof(Sample));
  if (std::same_as<Sample, bool>) return "bool";
  if (std::floating_point<Sample>) return "float" + bits;
  return (std::is_signed_v<Sample> ? "int" : "uint") + bits;
}

/// `Pixel`, and const if `Model` is.
template <class Pixel, class Model>
using const_like = std::conditional_t<std::is_const_v<Model>, const Pixel, Pixel>;

struct strided_axis {
  std::int64_t size;
  std::int64_t stride;  ///< In bytes.
};

/// The axes of an array, from the outermost in.
class strided_layout {
 public:
  explicit strided_layout(std::vector<strided_axis> axes) : axes_(std::move(axes)) {}

  /// The array must be ([batch,] height, width), and then the channels if its elements are a colour's samples.
  template <class Pixel, class Space, class Element>
  image_view<Pixel, Space> image_at(Element* data) const {
    using plain = std::remove_const_t<Pixel>;
    constexpr bool has_channels = !std::same_as<std::remove_const_t<Element>, plain>;
    const int rank = static_cast<int>(axes_.size()) - (has_channels ? 1 : 0);
    if (rank < 2 || rank > 3 || (has_channels && axis(rank).size != pixel_traits<plain>::channels)) {
      const std::string channels = has_channels ? ", " + describe(pixel_traits<plain>::channels) : "";
      reject("the array's shape", shape(), "(height, width" + channels + ") or (batch, height, width" + channels + ")");
    }
    const strided_axis images = rank == 3 ? axis(0) : strided_axis{1, 0};
    const strided_axis rows = axis(rank - 2);
    const strided_axis columns = axis(rank - 1);
    require_between("the batch size", images.size, 0, max_batch);
    require_between("the height", rows.size, 0, max_side);
    require_between("the width", columns.size, 0, max_side);
    if (has_channels) require_packed("the stride between channels", axis(rank), sizeof(Element));
    require_packed("the stride along a row", columns, sizeof(Pixel));
    const std::int64_t row_bytes = columns.size * bytes_of<Pixel>;
    const std::int64_t pitch = step("the stride between rows", rows, row_bytes);
    const std::int64_t image_pitch = step("the stride between images", images, pitch * (rows.size - 1) + row_bytes);
    return checked_view<Space>(aligned(reinterpret_cast<Pixel*>(data)),
                               {static_cast<int>(columns.size), static_cast<int>(rows.size)}, pitch,
                               static_cast<int>(images.size), images.size > 1 ? image_pitch : 0);
  }

  template <class Space, class T>
  span<T, Space> span_at(T* data) const {
    if (axes_.size() != 1) reject("the array's shape", shape(), "(size)");
    require_at_least("the array's size", axis(0).size, 0);
    require_packed("the stride between elements", axis(0), sizeof(T));
    return {aligned(data), axis(0).size};
  }

 private:
  strided_axis axis(int index) const { return axes_[static_cast<std::size_t>(index)]; }

  std::string shape() const {
    std::string text;
    for (const strided_axis& each : axes_) text += (text.empty() ? "" : ", ") + describe(each.size);
    return '(' + text + ')';
  }

  /// Libraries give any stride to an axis that is never stepped along.
  bool is_stepped(strided_axis along) const {
    for (const strided_axis& each : axes_) {
      if (each.size == 0) return false;
    }
    return along.size > 1;
  }

  void require_packed(const char* name, strided_axis along, std::size_t bytes) const {
    if (!is_stepped(along) || along.stride == static_cast<std::int64_t>(bytes)) return;
    reject(name, describe(along.stride), describe(bytes) + ", in bytes; make a contiguous copy");
  }

  std::int64_t step(const char* name, strided_axis along, std::int64_t least) const {
    if (!is_stepped(along)) return least;
    if (along.stride >= least) return along.stride;
    reject(name, describe(along.stride), "at least " + describe(least) + ", in bytes; make a contiguous copy");
  }

  template <class T>
  static T* aligned(T* data) {
    if (reinterpret_cast<std::uintptr_t>(data) % alignof(T) == 0) return data;
    reject("the array's address", "misaligned", "a multiple of " + describe(alignof(T)));
  }

  std::vector<strided_axis> axes_;
};

}  // namespace saccade::detail
