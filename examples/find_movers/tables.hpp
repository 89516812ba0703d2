// The files that find_movers writes beside its list.
#pragma once

#include "saccade/io/ades.hpp"
#include "saccade/pipelines/completeness.hpp"
#include "support/sky_chart.hpp"
#include "support/svg.hpp"

namespace examples {

/// Movers count from 1, and frames from 0.
inline std::string paths_as_csv(const std::vector<sc::finding>& found, const std::vector<double>& times,
                                const sc::exposure_list& exposures) {
  std::string text = "mover,t,x,y,frame,frame_x,frame_y\n";
  double number = 0;
  for (const sc::finding& each : found) {
    ++number;
    for (std::size_t frame = 0; frame < times.size(); ++frame) {
      const sc::vec2 point = each.path[frame];
      const sc::vec2 pixel = exposures[frame].to_frame(point);
      if (is_finite(point))
        text += csv_row({number, times[frame], point.x, point.y, static_cast<double>(frame), pixel.x, pixel.y});
    }
  }
  return text;
}

/// Each mover where it was first and last followed, and halfway between.
inline std::vector<sc::io::ades_observation> observations_of(const std::vector<sc::finding>& found,
                                                             const std::vector<double>& times, const sky_chart& chart) {
  std::vector<sc::io::ades_observation> observations;
  for (std::size_t index = 0; index < found.size(); ++index) {
    std::map<double, sc::vec2> followed;
    for (std::size_t frame = 0; frame < times.size(); ++frame) {
      if (is_finite(found[index].path[frame])) followed[times[frame]] = found[index].path[frame];
    }
    std::size_t rank = 0;
    for (const auto& [time, point] : followed) {
      const sc::io::sky_position place = chart.on_sky(point);
      if (rank == 0 || rank == followed.size() / 2 || rank + 1 == followed.size())
        observations.push_back({"m" + std::to_string(index + 1), chart.seconds_at(time), place.ra, place.dec,
                                std::max(found[index].mover.snr, 1.0F)});
      ++rank;
    }
  }
  return observations;
}

inline std::string completeness_as_csv(const std::vector<sc::completeness_bin>& bins) {
  std::string text = "flux,snr,speed,injected,found,share\n";
  for (const sc::completeness_bin& bin : bins)
    text += sc::describe(static_cast<float>(bin.flux)) + ',' +
            csv_row({bin.snr, bin.speed, 1.0 * bin.injected, 1.0 * bin.found, bin.share()});
  return text;
}

/// A curve for each speed.
inline std::string completeness_as_svg(const std::vector<sc::completeness_bin>& bins) {
  std::map<double, std::vector<sc::vec2>> curves;
  svg::chart chart{
      "The share of injected movers that was found",
      {70, 40, 460, 300},
      {"SNR in all frames together, where 1 is a flux of " + svg::number(bins[0].flux / bins[0].snr, 3), 0, 1},
      {"share found", -0.03, 1.03}};
  for (const sc::completeness_bin& bin : bins) {
    curves[bin.speed].push_back({bin.snr, bin.share()});
    chart.x.include(1.05 * bin.snr);
  }
  std::string marks;
  std::string legend = svg::text({545, 55}, "speed, px per unit of t");
  double rank = 0;
  for (auto& [speed, points] : curves) {
    const std::string colour = svg::colour(rank++ / static_cast<double>(curves.size()));
    for (sc::vec2& point : points) marks += svg::circle(point = chart(point), 3, colour);
    marks += svg::line(points, svg::stroke(colour, 2));
    legend += svg::circle({550, 55 + 22 * rank}, 4, colour) + svg::text({562, 59 + 22 * rank}, svg::number(speed, 3));
  }
  return svg::document({700, 395}, chart.draw(marks) + legend);
}

}  // namespace examples
