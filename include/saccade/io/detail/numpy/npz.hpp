// NumPy's .npz archives, through libzip. Internal.
#pragma once

#include <zip.h>

#include <map>

#include "saccade/io/detail/numpy/npy_array.hpp"

namespace saccade::io::detail {

/// The arrays of an archive, by the names that numpy.savez was given. Only their headers are read.
inline std::map<std::string, npy_array> arrays_in(const std::filesystem::path& path) {
  constexpr zip_int64_t most_arrays = 1000;
  open_to_read(path);  // For the system's own word on a file that cannot be opened.
  zip_t* const opened = zip_open(path.c_str(), ZIP_RDONLY, nullptr);
  if (opened == nullptr) throw file_error(path, "is truncated, or is not a NumPy .npz archive");
  const std::shared_ptr<zip_t> archive{opened, zip_discard};
  const zip_int64_t count = zip_get_num_entries(opened, 0);
  if (count > most_arrays) throw file_error(path, "holds more than " + std::to_string(most_arrays) + " arrays");

  std::map<std::string, npy_array> arrays;
  for (zip_uint64_t index = 0; std::cmp_less(index, count); ++index) {
    zip_stat_t entry;
    zip_file_t* const file =
        zip_stat_index(opened, index, 0, &entry) == 0 ? zip_fopen_index(opened, index, 0) : nullptr;
    if (file == nullptr) throw file_error(path, std::string("cannot be unpacked: ") + zip_strerror(opened));
    const std::shared_ptr<zip_file_t> member{file, [archive](zip_file_t* open) { zip_fclose(open); }};
    const std::string_view name = entry.name;
    if (!name.ends_with(".npy")) continue;
    const auto take = [path, member, left = entry.size](std::size_t wanted) mutable {
      // libzip compares the checksum only when it is asked for a byte past the end.
      std::string bytes(wanted < left ? wanted : left + 1, 0);
      const zip_int64_t got = zip_fread(member.get(), bytes.data(), bytes.size());
      char past_end = 0;
      if (got < 0 || std::cmp_greater(got, left) || (wanted >= left && zip_fread(member.get(), &past_end, 1) != 0)) {
        throw file_error(path, std::string("is damaged: ") + zip_file_strerror(member.get()));
      }
      bytes.resize(static_cast<std::size_t>(got));
      left -= bytes.size();
      return bytes;
    };
    arrays.try_emplace(std::string(name.substr(0, name.size() - 4)), path,
                       byte_stream{static_cast<std::int64_t>(entry.size), take});
  }
  return arrays;
}

}  // namespace saccade::io::detail
