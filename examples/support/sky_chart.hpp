// Turns the positions and the times of a search into those of the sky, by the frames' FITS headers.
#pragma once

#include "saccade/exposures/exposure.hpp"
#include "saccade/io/frame_source.hpp"
#include "saccade/io/wcs.hpp"
#include "saccade/tbd/mover.hpp"
#include "support/program.hpp"

namespace examples {

namespace sc = saccade;

class sky_chart {
 public:
  sky_chart() = default;

  /// `times` are the search's, whose unit has so many seconds if that is known.
  sky_chart(const sc::io::frame_source& source, const std::vector<int>& heights, const std::vector<double>& times,
            double seconds_per_unit)
      : seconds_per_unit_(seconds_per_unit) {
    for (int index = 0; index < source.size(); ++index) {
      const bool is_flipped =
          source.states_top_down(index).value_or(false) != source.states_top_down(0).value_or(false);
      const std::string header = source.header_of(index);
      frames_.push_back(
          {sc::io::world_coordinates::of(header), is_flipped ? heights[static_cast<std::size_t>(index)] : 0});
      if (index == 0 && !frames_[0].wcs && header.find("CTYPE1  = '") != std::string::npos &&
          header.find("CRVAL1  =") != std::string::npos)
        std::cerr << "the first frame's WCS is not used, since it gives no right ascension and declination in the ICRS "
                     "or J2000\n";
      const std::size_t scale = header.find("TIMESYS = '");
      is_utc_ = is_utc_ && (scale == std::string::npos || header.compare(scale + 11, 2, "UT") == 0);
    }
    if (source.times().empty()) return;
    const auto first = static_cast<std::size_t>(std::ranges::min_element(times) - times.begin());
    const auto last = static_cast<std::size_t>(std::ranges::max_element(times) - times.begin());
    if (source.times()[last] == source.times()[first]) return;
    seconds_per_unit_ = (source.times()[last] - source.times()[first]) / (times[last] - times[first]);
    start_ = {times[first], source.times()[first]};
  }

  /// For a `frame_sequence`. There are none if all frames have one WCS, which may have been copied from the first.
  std::vector<sc::cubic_map> guesses(sc::extent size) const {
    if (frames_.empty() || !frames_[0].wcs) return {};
    std::vector<sc::cubic_map> maps;
    bool differ = false;
    for (const charted_frame& frame : frames_) {
      maps.push_back(sc::cubic_map::fitted_to(size, [&](sc::vec2 pixel) {
        return frame.wcs ? frame.in_file(frame.wcs->pixel_of(frames_[0].on_sky(pixel)))
                         : sc::vec2{sc::missing, sc::missing};
      }));
      differ = differ || sc::exposure{.lens = maps.back()}.misfit({0, 0, size.width, size.height}, {}) > 0.01;
    }
    return differ ? maps : std::vector<sc::cubic_map>{};
  }

  /// Takes the WCS of the first frame that is used and has one.
  void settle_on(const sc::exposure_list& exposures) {
    for (std::size_t k = 0; k < frames_.size() && !has_sky(); ++k) {
      if (!exposures[k].is_used) continue;
      chosen_ = frames_[k];
      taken_ = exposures[k];
    }
  }

  bool has_sky() const { return chosen_.wcs.has_value(); }
  bool has_utc() const { return is_utc_ && !std::isnan(start_.y); }
  sc::io::sky_position on_sky(sc::vec2 point) const { return chosen_.on_sky(taken_.to_frame(point)); }
  /// From the start of 1970.
  double seconds_at(double time) const { return start_.y + (time - start_.x) * seconds_per_unit_; }

  /// mjd,ra,dec,rate,position_angle. A billionth of a day or of a degree is far below any error.
  std::string columns_of(const sc::mover& source) const {
    const auto pixel_at = [&](sc::vec2 point) { return chosen_.in_file(taken_.to_frame(point)); };
    const sc::vec2 direction = normalised(source.velocity);
    const sc::vec2 step = pixel_at(source.position + 0.5 * direction) - pixel_at(source.position - 0.5 * direction);
    const sc::io::sky_motion motion =
        // NOLINTNEXTLINE(bugprone-unchecked-optional-access): value() throws
        chosen_.wcs.value().motion_of(pixel_at(source.position), norm(source.velocity) * step);
    const sc::io::sky_position place = on_sky(source.position);
    std::string cells;
    for (const double value : {40587 + seconds_at(source.time) / 86400, place.ra, place.dec})
      cells += sc::io::format_number(std::round(value * 1e9) / 1e9) + ',';
    return cells + csv_row({motion.rate * 3600 / seconds_per_unit_, motion.position_angle});
  }

 private:
  struct charted_frame {
    std::optional<sc::io::world_coordinates> wcs;
    int flipped_height = 0;  ///< If it was turned upside down as it was read.

    /// From a pixel as it was read to the same in the file, and back.
    sc::vec2 in_file(sc::vec2 pixel) const {
      return {pixel.x, flipped_height > 0 ? flipped_height - 1 - pixel.y : pixel.y};
    }
    sc::io::sky_position on_sky(sc::vec2 pixel) const {
      return wcs ? wcs->on_sky(in_file(pixel)) : sc::io::sky_position{};
    }
  };

  std::vector<charted_frame> frames_;
  charted_frame chosen_;
  sc::exposure taken_;
  double seconds_per_unit_ = sc::missing;
  sc::vec2 start_{0, sc::missing};  ///< A time of the search, and the same in seconds.
  bool is_utc_ = true;
};

}  // namespace examples
