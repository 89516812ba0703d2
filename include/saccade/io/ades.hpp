// Astrometry in the Astrometry Data Exchange Standard (ADES) of the Minor Planet Center, as pipe-separated values.
#pragma once

#include <algorithm>
#include <cctype>
#include <charconv>
#include <chrono>
#include <cstdio>
#include <string>
#include <vector>

#include "saccade/core/errors.hpp"
#include "saccade/core/math.hpp"

namespace saccade::io {

/// The defaults are placeholders, with which the Minor Planet Center would not accept a report.
struct ades_context {
  std::string station = "XXX";  ///< The observatory's code.
  std::string observer = "Unknown";
  std::string catalogue = "UNK";  ///< That the WCS was fitted to, such as Gaia3.
  double aperture = 1;            ///< In metres.
};

struct ades_observation {
  std::string track;  ///< The observer's own name for the object, of at most eight letters and digits.
  double time;        ///< In seconds from the start of 1970, in UTC.
  double ra, dec;     ///< In degrees.
  double snr;
};

namespace detail {

inline std::string with_decimals(double value, int decimals) {
  char text[64];
  return {text, std::to_chars(text, std::end(text), value, std::chars_format::fixed, decimals).ptr};
}

inline std::string iso_time(double seconds) {
  using namespace std::chrono;
  require_between("an observation's time", seconds, -4e9, 3e10);
  const sys_time<milliseconds> time{milliseconds{std::llround(1000 * seconds)}};
  const year_month_day date{floor<days>(time)};
  const auto rest = static_cast<int>((time - floor<days>(time)).count());
  char text[64];
  std::snprintf(text, sizeof text, "%04d-%02u-%02uT%02d:%02d:%02d.%03dZ", int{date.year()}, unsigned{date.month()},
                unsigned{date.day()}, rest / 3'600'000, rest / 60'000 % 60, rest / 1000 % 60, rest % 1000);
  return text;
}

inline const std::string& ades_field(const char* name, const std::string& text, std::size_t longest) {
  if (text.empty() || text.size() > longest || text.find_first_of("|\n\r") != std::string::npos)
    reject(name, "'" + text + "'", "one line of 1 to " + describe(longest) + " characters without a |");
  return text;  // NOLINT(bugprone-return-const-ref-from-parameter): used within the full expression
}

inline const std::string& ades_code(const char* name, const std::string& text, std::size_t shortest,
                                    std::size_t longest) {
  const auto is_allowed = [](unsigned char c) { return c < 128 && (std::isalnum(c) != 0 || c == '_' || c == '.'); };
  if (text.size() < shortest || text.size() > longest || !std::ranges::all_of(text, is_allowed))
    reject(name, "'" + text + "'",
           "a code of " + describe(shortest) + " to " + describe(longest) + " letters and digits");
  return text;  // NOLINT(bugprone-return-const-ref-from-parameter): used within the full expression
}

}  // namespace detail

/// The whole file. Each observation is marked as one from stacked images. Throws if a text does not fit its field.
inline std::string ades_report(const std::vector<ades_observation>& observations, const ades_context& context = {}) {
  using detail::ades_field;
  using detail::with_decimals;
  require_between("the aperture", context.aperture, 0.001, 1000);
  const std::string person = "! name " + ades_field("the observer", context.observer, 100) + '\n';
  const std::string catalogue = detail::ades_code("the catalogue", context.catalogue, 1, 8);
  std::string text = "# version=2022\n# observatory\n! mpcCode " +
                     detail::ades_code("the station", context.station, 3, 4) + "\n# submitter\n" + person +
                     "# observers\n" + person + "# measurers\n" + person +
                     "# telescope\n! design unknown\n! aperture " + with_decimals(context.aperture, 3) +
                     "\n! detector CCD\n# software\n! objectDetection saccade\n"
                     "trkSub|mode|stn|obsTime|ra|dec|astCat|logSNR|notes|remarks\n";
  for (const ades_observation& each : observations) {
    require_between("a right ascension", each.ra, 0, 360);
    require_between("a declination", each.dec, -90, 90);
    require_between("an SNR", each.snr, 1, 1e30);
    text += ades_field("a track's name", each.track, 8) + "|CCD|" + context.station + '|' +
            detail::iso_time(each.time) + '|' + with_decimals(min(each.ra, 359.9999999), 7) + '|' +
            with_decimals(each.dec, 7) + '|' + catalogue + '|' + with_decimals(std::log10(each.snr), 2) +
            "|K|on a track that was fitted to all frames\n";
  }
  return text;
}

}  // namespace saccade::io
