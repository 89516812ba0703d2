// Compiles as it stands. With SCALED, the accessor gives values that it has computed, as `linalg::scaled`'s does.
#include <saccade/interop/mdspan.hpp>

struct own_accessor {
  using element_type = const float;
#ifdef SCALED
  using reference = float;
#else
  using reference = const float&;
#endif
  static const float* offset(const float* data, std::size_t steps);
};

/// As much of an mdspan as a view asks for.
struct own_mdspan {
  using element_type = const float;
  using value_type = float;
  using accessor_type = own_accessor;
  static std::size_t rank();
  std::size_t size() const;
  std::size_t extent(std::size_t axis) const;
  std::size_t stride(std::size_t axis) const;
  bool is_strided() const;
  const float* data_handle() const;
  own_accessor accessor() const;
};

auto view_of(const own_mdspan& array) { return saccade::host_view(array); }
