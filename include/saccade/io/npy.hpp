// NumPy's .npy files.
#pragma once

#include <array>
#include <bit>
#include <limits>
#include <ranges>

#include "saccade/io/batches.hpp"
#include "saccade/io/npy_header.hpp"
#include "saccade/io/posix.hpp"

namespace saccade::io {
namespace detail {

/// A bool that may have any bits.
struct stored_bool {
  std::uint8_t bits;
  explicit operator float() const { return bits != 0 ? 1 : 0; }
};

/// IEEE 754's binary16.
struct stored_half {
  std::uint16_t bits;
  explicit operator float() const {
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
void convert_samples(std::string_view bytes, bool swapped, float* samples) {
  for (; !bytes.empty(); bytes.remove_prefix(sizeof(Stored))) {
    std::array<char, sizeof(Stored)> sample;
    std::copy_n(bytes.begin(), sizeof(Stored), sample.begin());
    if (swapped) std::ranges::reverse(sample);
    *samples++ = static_cast<float>(std::bit_cast<Stored>(sample));
  }
}

/// An open .npy file whose header agrees with its size.
class npy_file {
 public:
  explicit npy_file(const std::filesystem::path& path) : path_(path), file_(open_to_read(path)) {
    const npy_header header = parse_npy_header(path, read_header());
    choose_type(header.type);
    fortran_order_ = header.fortran_order;
    const std::size_t rank = header.lengths.size();
    if (rank != 2 && rank != 3) {
      throw file_error(path, "holds a " + std::to_string(rank) + "-D array, but must hold (T, H, W) or (H, W)");
    }
    shape_ = checked_shape(path, header.lengths[rank - 1], header.lengths[rank - 2], rank == 3 ? header.lengths[0] : 1);
    const std::int64_t wanted = start_ + image<float>::pixels_in(shape_) * sample_bytes_;
    const std::int64_t size =
        on_file(path, "read", [&] { return checked([&] { return ::lseek(file_.number(), 0, SEEK_END); }); });
    if (size == wanted) return;
    throw file_error(path, std::string(size < wanted ? "is truncated" : "holds more than its array") + ": it has " +
                               std::to_string(size) + " bytes, and its header calls for " + std::to_string(wanted));
  }

  saccade::shape<float> shape() const { return shape_; }

  void read(float* samples) const {
    constexpr std::int64_t block = 1 << 16;
    const std::int64_t total = image<float>::pixels_in(shape_);
    const auto [width, height] = shape_.extent;
    std::vector<float> unordered;
    for (std::int64_t first = 0; first < total; first += block) {
      const std::int64_t count = std::min(block, total - first);
      unordered.resize(fortran_order_ ? static_cast<std::size_t>(count) : 0);
      convert_(bytes_at(start_ + first * sample_bytes_, count * sample_bytes_), swapped_,
               fortran_order_ ? unordered.data() : samples + first);
      for (std::int64_t index = first; const float sample : unordered) {
        const std::int64_t frame = index % shape_.batch;
        const std::int64_t place = index++ / shape_.batch;
        samples[(frame * height + place % height) * width + place / height] = sample;
      }
    }
  }

 private:
  std::string bytes_at(std::int64_t offset, std::int64_t count) const {
    std::string bytes = read_at(path_, file_, offset, static_cast<std::size_t>(count));
    if (std::ssize(bytes) < count) throw file_error(path_, "is truncated");
    return bytes;
  }

  /// After the magic come two bytes of version, the dictionary's length in little-endian, and the dictionary.
  std::string read_header() {
    constexpr std::int64_t longest = 1 << 20;
    constexpr std::string_view magic = "\x93NUMPY";
    const std::string lead = read_at(path_, file_, 0, magic.size());
    if (lead.empty()) throw file_error(path_, "is empty");
    if (lead.starts_with("PK")) throw file_error(path_, "is a .npz archive: save one array with numpy.save");
    if (!magic.starts_with(lead)) throw file_error(path_, "is not a NumPy .npy file");
    const int version = static_cast<unsigned char>(bytes_at(6, 2)[0]);
    if (version < 1 || version > 3) {
      throw file_error(path_, "has the format version " + std::to_string(version) + ", but must have 1 to 3");
    }
    const std::string field = bytes_at(8, version == 1 ? 2 : 4);
    std::int64_t length = 0;
    for (const char byte : std::views::reverse(field)) length = length * 256 + static_cast<unsigned char>(byte);
    if (length > longest) throw file_error(path_, "has a damaged header, of " + std::to_string(length) + " bytes");
    start_ = 8 + std::ssize(field) + length;
    return bytes_at(start_ - length, length);
  }

  template <class Stored>
  void use() {
    convert_ = convert_samples<Stored>;
    sample_bytes_ = sizeof(Stored);
  }

  void choose_type(const std::string& type) {
    swapped_ = type.starts_with(std::endian::native == std::endian::little ? '>' : '<');
    const std::string code = type.substr(type.find_first_of("<>|=") == 0 ? 1 : 0);
    if (code == "b1") use<stored_bool>();
    if (code == "i1") use<std::int8_t>();
    if (code == "i2") use<std::int16_t>();
    if (code == "i4") use<std::int32_t>();
    if (code == "i8") use<std::int64_t>();
    if (code == "u1") use<std::uint8_t>();
    if (code == "u2") use<std::uint16_t>();
    if (code == "u4") use<std::uint32_t>();
    if (code == "u8") use<std::uint64_t>();
    if (code == "f2") use<stored_half>();
    if (code == "f4") use<float>();
    if (code == "f8") use<double>();
    if (convert_ != nullptr) return;
    const std::string kind = code.starts_with('O') ? "Python objects" : "the type " + excerpt(type);
    throw file_error(path_, "holds " + (code.starts_with('c') ? "complex numbers" : kind) +
                                ", but must hold bool, integers, or floats of 16 to 64 bits");
  }

  std::filesystem::path path_;
  descriptor file_;
  saccade::shape<float> shape_;
  std::int64_t start_ = 0;
  std::int64_t sample_bytes_ = 0;
  void (*convert_)(std::string_view, bool, float*) = nullptr;
  bool swapped_ = false;
  bool fortran_order_ = false;
};

}  // namespace detail

/// Reads a (T, H, W) or (H, W) array of bool, integers or floats as a batch, each sample rounded to float. NaN is kept.
/// Throws file_error, before it allocates, if the file holds anything else, is truncated, or passes a limit.
inline image<float> read_npy(const std::filesystem::path& path) {
  return detail::read_batch(path, detail::npy_file{path});
}

}  // namespace saccade::io
