// The numbers of one NumPy array, from a .npy file or from a member of a .npz archive. Internal.
#pragma once

#include <array>
#include <bit>
#include <functional>
#include <limits>
#include <memory>
#include <ranges>
#include <utility>

#include "saccade/io/detail/numpy/npy_header.hpp"
#include "saccade/io/detail/posix.hpp"

namespace saccade::io::detail {

/// A bool that may have any bits.
struct stored_bool {
  std::uint8_t bits;
  explicit operator double() const { return bits != 0 ? 1 : 0; }
};

/// IEEE 754's binary16.
struct stored_half {
  std::uint16_t bits;
  explicit operator double() const {
    const int exponent = (bits >> 10) & 31;
    const int fraction = bits & 1023;
    const float sign = bits >> 15 != 0 ? -1 : 1;
    using limits = std::numeric_limits<float>;
    if (exponent == 31) return fraction != 0 ? limits::quiet_NaN() : sign * limits::infinity();
    return sign * 0x1p-24F *
           static_cast<float>(exponent == 0 ? fraction : std::int64_t{fraction + 1024} << (exponent - 1));
  }
};

template <class Stored>
void convert_samples(std::string_view bytes, bool swapped, double* samples) {
  for (; !bytes.empty(); bytes.remove_prefix(sizeof(Stored))) {
    std::array<char, sizeof(Stored)> sample;
    std::copy_n(bytes.begin(), sizeof(Stored), sample.begin());
    if (swapped) std::ranges::reverse(sample);
    *samples++ = static_cast<double>(std::bit_cast<Stored>(sample));
  }
}

/// Bytes that are read once, in order.
struct byte_stream {
  std::int64_t size;
  std::function<std::string(std::size_t)> take;  ///< Gives so many more, or fewer where they end.
};

inline byte_stream stream_of(const std::filesystem::path& path) {
  const auto file = on_file(path, "read", [&] { return std::make_shared<descriptor>(path, O_RDONLY); });
  return {size_of(path, *file), [path, file, offset = off_t{0}](std::size_t count) mutable {
            return read_at(path, *file, std::exchange(offset, offset + static_cast<off_t>(count)), count);
          }};
}

/// An array whose header has been read. Every failure is a file_error that names `path`.
class npy_array {
 public:
  npy_array(std::filesystem::path path, byte_stream bytes)
      : path_(std::move(path)), bytes_(std::move(bytes)), header_(parse_npy_header(path_, read_header())) {
    choose_type();
  }

  const std::vector<std::int64_t>& lengths() const { return header_.lengths; }
  /// NumPy's letter for the kind of element, such as 'u' or 'f'.
  char kind() const { return code_.empty() ? 'V' : code_[0]; }
  std::int64_t element_bytes() const { return element_bytes_; }
  bool holds_numbers() const { return convert_ != nullptr; }

  /// Throws unless the elements are real numbers, and the bytes after the header are exactly theirs.
  void require_numbers() const {
    if (!holds_numbers()) {
      const std::string other = kind() == 'V' ? "a structured array" : "the type " + excerpt(header_.type);
      const std::string content = kind() == 'O' ? "Python objects" : other;
      throw file_error(path_, "holds " + (kind() == 'c' ? "complex numbers" : content) +
                                  ", but must hold bool, integers, or floats of 16 to 64 bits");
    }
    auto wanted = static_cast<double>(element_bytes_);  // No claim overflows a double.
    for (const std::int64_t length : lengths()) wanted *= static_cast<double>(length);
    wanted += static_cast<double>(start_);
    const auto size = static_cast<double>(bytes_.size);
    if (size == wanted) return;
    throw file_error(path_, std::string(size < wanted ? "is truncated" : "holds more than its array") + ": it has " +
                                std::to_string(bytes_.size) + " bytes, and its header calls for " +
                                format_number(wanted));
  }

  /// The next `count` numbers, with the last index running fastest. `require_numbers` must have passed. An array in
  /// Fortran order is kept in memory from the first call on, since each of its frames is spread over all of it.
  std::vector<double> take(std::int64_t count) {
    std::vector<double> numbers(static_cast<std::size_t>(count));
    convert_(header_.fortran_order ? gather(count) : next_bytes(count * element_bytes_), swapped_, numbers.data());
    return numbers;
  }

 private:
  std::string next_bytes(std::int64_t count) const {
    std::string bytes = bytes_.take(static_cast<std::size_t>(count));
    if (std::ssize(bytes) < count) throw file_error(path_, "is truncated");
    return bytes;
  }

  std::string gather(std::int64_t count) {
    if (gathered_ == 0) whole_ = next_bytes(bytes_.size - start_);
    std::string bytes;
    for (; count > 0; --count) {
      std::int64_t rest = gathered_++;
      std::int64_t place = 0;
      for (const std::int64_t length : std::views::reverse(lengths())) {
        place = place * length + rest % length;
        rest /= length;
      }
      bytes.append(whole_.data() + place * element_bytes_, static_cast<std::size_t>(element_bytes_));
    }
    return bytes;
  }

  /// After the magic come two bytes of version, the dictionary's length in little-endian, and the dictionary.
  std::string read_header() {
    constexpr std::int64_t longest = 1 << 20;
    constexpr std::string_view magic = "\x93NUMPY";
    const std::string lead = bytes_.take(magic.size());
    if (lead.empty()) throw file_error(path_, "is empty");
    if (lead.starts_with("PK")) throw file_error(path_, "is a .npz archive, which read_frames reads");
    if (!magic.starts_with(lead)) throw file_error(path_, "is not a NumPy .npy file");
    const int version = static_cast<unsigned char>(next_bytes(2)[0]);
    if (version < 1 || version > 3) {
      throw file_error(path_, "has the format version " + std::to_string(version) + ", but must have 1 to 3");
    }
    const std::string field = next_bytes(version == 1 ? 2 : 4);
    const auto length = static_cast<std::int64_t>(unsigned_from(field, std::endian::little));
    if (length > longest) throw file_error(path_, "has a damaged header, of " + std::to_string(length) + " bytes");
    start_ = 8 + std::ssize(field) + length;
    return next_bytes(length);
  }

  template <class Stored>
  void use_if(std::string_view code) {
    if (code != code_) return;
    convert_ = convert_samples<Stored>;
    element_bytes_ = sizeof(Stored);
  }

  void choose_type() {
    swapped_ = header_.type.starts_with(std::endian::native == std::endian::little ? '>' : '<');
    code_ = header_.type.substr(header_.type.find_first_of("<>|=") == 0 ? 1 : 0);
    use_if<stored_bool>("b1");
    use_if<std::int8_t>("i1");
    use_if<std::int16_t>("i2");
    use_if<std::int32_t>("i4");
    use_if<std::int64_t>("i8");
    use_if<std::uint8_t>("u1");
    use_if<std::uint16_t>("u2");
    use_if<std::uint32_t>("u4");
    use_if<std::uint64_t>("u8");
    use_if<stored_half>("f2");
    use_if<float>("f4");
    use_if<double>("f8");
  }

  std::filesystem::path path_;
  byte_stream bytes_;
  std::int64_t start_ = 0;
  npy_header header_;
  std::string code_;
  std::int64_t element_bytes_ = 0;
  void (*convert_)(std::string_view, bool, double*) = nullptr;
  bool swapped_ = false;
  std::string whole_;
  std::int64_t gathered_ = 0;
};

}  // namespace saccade::io::detail
