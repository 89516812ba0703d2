// Files of NumPy and FITS, written from their specifications.
#pragma once

#include <bit>
#include <string>
#include <vector>

#include "saccade/core.hpp"

#ifdef SACCADE_WITH_OPENCV
inline constexpr bool has_opencv = true;
#else
inline constexpr bool has_opencv = false;
#endif

inline std::string npy(const std::string& type, const std::string& shape, const std::string& data, char version = 1) {
  const std::string header = "{'descr': '" + type + "', 'fortran_order': False, 'shape': (" + shape + "), }  \n";
  return std::string{"\x93NUMPY"} + version + '\0' + static_cast<char>(header.size()) +
         std::string(version == 1 ? 1 : 3, 0) + header + data;
}

using cards = std::vector<std::pair<std::string, std::string>>;

/// One header and its data. A primary one starts a FITS file, and others follow it.
inline std::string fits_unit(bool primary, int bits, const std::vector<int>& lengths, std::string data,
                             cards more = {}) {
  cards all{{primary ? "SIMPLE" : "XTENSION", primary ? "T" : "'IMAGE   '"},
            {"BITPIX", std::to_string(bits)},
            {"NAXIS", std::to_string(lengths.size())}};
  for (const int length : lengths) all.emplace_back("NAXIS" + std::to_string(all.size() - 2), std::to_string(length));
  if (!primary) more.insert(more.begin(), {{"PCOUNT", "0"}, {"GCOUNT", "1"}});
  all.insert(all.end(), more.begin(), more.end());
  std::string header;
  for (auto [key, value] : all) {
    key.resize(8, ' ');
    header += key.append("= ").append(value.starts_with('\'') ? 0 : 20 - value.size(), ' ').append(value);
    header.resize((header.size() / 80 + 1) * 80, ' ');
  }
  header.append("END").resize(2880, ' ');
  data.resize((data.size() + 2879) / 2880 * 2880);
  return header + data;
}

/// A batch of 8-bit, 16-bit or float images as (T, H, W).
template <class Pixel>
std::string npy_of(const saccade::image<Pixel>& frames) {
  const std::string shape =
      std::to_string(frames.batch()) + ", " + std::to_string(frames.height()) + ", " + std::to_string(frames.width());
  const auto count = static_cast<std::size_t>(frames.extent().area() * frames.batch());
  return npy((std::floating_point<Pixel> ? "<f" : "<u") + std::to_string(sizeof(Pixel)), shape,
             {reinterpret_cast<const char*>(frames.data()), count * sizeof(Pixel)});
}

/// The big-endian floats of one frame, from its last row on if it is `flipped`.
inline std::string fits_floats(const saccade::image<float>& frames, int frame, bool flipped = false) {
  std::string bytes;
  for (int y = 0; y < frames.height(); ++y) {
    for (int x = 0; x < frames.width(); ++x) {
      const auto bits = std::bit_cast<std::uint32_t>(frames(x, flipped ? frames.height() - 1 - y : y, frame));
      for (const int shift : {24, 16, 8, 0}) bytes += static_cast<char>(bits >> shift);
    }
  }
  return bytes;
}
