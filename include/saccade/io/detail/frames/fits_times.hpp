// When an exposure was taken, from the keywords of a FITS header. Internal.
#pragma once

#include <fitsio.h>

#include <chrono>

#include "saccade/core/math.hpp"
#include "saccade/io/text.hpp"

namespace saccade::io::detail {

/// `text(key)` gives a keyword's value, or an empty text. Times are seconds from the start of 1970, on the header's own
/// scale. They are NaN if none is stated, and infinite if that cannot be read.
template <class Text>
class header_times {
 public:
  explicit header_times(Text text) : text_(std::move(text)) {}

  double middle() const {
    const double half = first_of({number("EXPTIME"), number("EXPOSURE"), number("XPOSURE"), 0.0}) / 2;
    // Midnight to the second is often only a date, so the other keywords then come first.
    const double observed = date("DATE-OBS");
    const double unless_midnight = std::fmod(observed, seconds_in_a_day) != 0 ? observed : missing;
    const double start = first_of({date("DATE-BEG"), unless_midnight, day("MJD-BEG"), day("MJD-OBS"), day("JD-OBS"),
                                   day("MJD"), day("JD"), observed});
    const double end = first_of({date("DATE-END"), day("MJD-END")});
    const double time =
        first_of({date("DATE-AVG"), day("MJD-AVG"), half > 0 ? start + half : (start + end) / 2, start, end - half});
    return std::isnan(time) && contains(text_("DATE-OBS"), ':') ? infinity : time;
  }

 private:
  static constexpr double seconds_in_a_day = 86400;

  static double first_of(std::initializer_list<double> times) {
    const auto* const found = std::ranges::find_if(times, [](double time) { return std::isfinite(time); });
    return found == times.end() ? missing : *found;
  }

  double number(const char* key) const {
    std::string value = text_(key);
    std::ranges::replace(value, 'D', 'E');  // Fortran's exponent.
    return parse_number(value).value_or(missing);
  }

  /// From a Julian date, modified or not.
  double day(const char* key) const {
    const double days = number(key);
    return days > 0 ? (days - (days > 2400000 ? 2440587.5 : 40587)) * seconds_in_a_day : missing;
  }

  /// A date without a time of day takes that from another keyword, and is no time if there is none.
  double date(const char* key) const {
    std::string stamp = text_(key);
    std::ranges::replace(stamp, ' ', 'T');
    int year = 0;
    int month = 0;
    int day_of_month = 0;
    int status = 0;
    const std::size_t split = stamp.find('T');
    std::string day_text = stamp.substr(0, split);
    if (day_text.find('/') == 4) std::ranges::replace(day_text, '/', '-');
    if (day_text.empty() || fits_str2date(day_text.data(), &year, &month, &day_of_month, &status) != 0) return missing;
    const std::chrono::sys_days midnight = std::chrono::year{year} / month / day_of_month;
    const double own = split == std::string::npos ? missing : clock(stamp.substr(split + 1));
    const bool is_start = std::string_view{key} == "DATE-OBS";
    const double other = first_of({clock(text_("TIME-OBS")), clock(text_("UT")), clock(text_("UTC")),
                                   clock(text_("UTSTART")), clock(text_("UTC-OBS"))});
    return static_cast<double>(midnight.time_since_epoch().count()) * seconds_in_a_day +
           first_of({own != 0 ? own : missing, is_start ? other : missing, own});
  }

  /// The seconds since midnight of "hh:mm:ss.sss" and perhaps a zone, which CFITSIO would read by the locale.
  static double clock(std::string text) {
    if (const std::size_t zone = text.find_first_of("+-"); zone != std::string::npos) {
      if (text.size() - zone != 6 || text[zone + 3] != ':') return missing;
      const double offset = 3600 * parse_number(text.substr(zone + 1, 2)).value_or(missing) +
                            60 * parse_number(text.substr(zone + 4)).value_or(missing);
      return clock(text.substr(0, zone)) - (text[zone] == '+' ? offset : -offset);
    }
    if (text.ends_with('Z')) text.pop_back();
    const std::size_t first = text.find(':');
    const std::size_t last = text.rfind(':');
    if (first == last) return missing;
    const auto part = [&](std::size_t from, std::size_t count) {
      return parse_number(text.substr(from, count)).value_or(missing);
    };
    return 3600 * part(0, first) + 60 * part(first + 1, last - first - 1) + part(last + 1, text.size());
  }

  Text text_;
};

}  // namespace saccade::io::detail
