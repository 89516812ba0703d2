// The Python dictionary that describes the array in a .npy file. Internal.
#pragma once

#include <cstdint>
#include <vector>

#include "saccade/io/errors.hpp"
#include "saccade/io/text.hpp"

namespace saccade::io::detail {

struct npy_header {
  std::string type;  ///< As NumPy spells it: "<f4". Empty for a structured array.
  bool fortran_order = false;
  std::vector<std::int64_t> lengths{};
};

/// Parses "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }", with the keys in any order.
inline npy_header parse_npy_header(const std::filesystem::path& path, std::string text) {
  std::erase_if(text, [](unsigned char c) { return c <= ' '; });
  std::ranges::replace(text, '"', '\'');
  if (text.find("'descr':[") != std::string::npos) return {};
  const auto damaged = [&](const std::string& key) {
    return file_error(path, "has a damaged header, with no valid '" + key + "'");
  };
  const auto value_of = [&](const std::string& key, const std::string& opening, const char* closings) {
    const std::string lead = '\'' + key + "':" + opening;
    const std::size_t at = text.find(lead);
    const std::size_t end = at == std::string::npos ? at : text.find_first_of(closings, at + lead.size());
    if (end == std::string::npos) throw damaged(key);
    return std::string_view{text}.substr(0, end).substr(at + lead.size());
  };

  npy_header header{std::string{value_of("descr", "'", "'")}};
  const std::string_view order = value_of("fortran_order", "", ",}");
  if (order != "True" && order != "False") throw damaged("fortran_order");
  header.fortran_order = order == "True";
  for (std::string_view rest = value_of("shape", "(", ")"); !rest.empty();) {
    std::int64_t& length = header.lengths.emplace_back();
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), length);
    if (error != std::errc{} || length < 0) throw damaged("shape");
    rest.remove_prefix(static_cast<std::size_t>(end - rest.data()));
    if (rest.starts_with('L')) rest.remove_prefix(1);  // Python 2 marks long integers.
    if (rest.starts_with(',')) rest.remove_prefix(1);
  }
  return header;
}

}  // namespace saccade::io::detail
