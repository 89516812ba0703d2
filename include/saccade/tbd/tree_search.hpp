// Finds what shift-and-stack finds above a threshold, in a time that does not grow with the number of frames for each
// velocity. A tree of shared sums screens all tracks roughly, and exact sums decide among the few that pass.
//
// detail/tree/plan.hpp explains the tree, and detail/tree/weight_bands.hpp how it takes weights.
#pragma once

#include <functional>

#include "saccade/core/overflow.hpp"
#include "saccade/core/parameter.hpp"
#include "saccade/core/shard.hpp"
#include "saccade/tbd/detail/tree/choice.hpp"
#include "saccade/tbd/detail/tree/retiming.hpp"
#include "saccade/tbd/detail/tree/verify.hpp"

namespace saccade {

struct tree_options {
  double psf_sigma = 1;  ///< Of the matched filter that the frames have been through.
  double threshold = 7;  ///< The SNR, along their own tracks, of the faintest sources that are wanted.
  /// The share of those that the screen may lose. It loses far fewer of the brighter ones.
  double miss_share = 0.01;
  int margin = 0;          ///< As in `stack_options`.
  double clip = infinity;  ///< A sample adds at most this SNR, either way.
  /// The most bytes for the tree's sums and marks. With 0, they take at most what the frames do, or 256 MB if that is
  /// more.
  std::int64_t memory_budget = 0;
  /// If set, a search calls this now and then with the share that it has enqueued.
  std::function<void(double)> progress{};
  saccade::shard shard{};  ///< The part of the velocities to search. Indices still count all of them.

  void validate() const {
    detail::require_psf(psf_sigma);
    require_between("threshold", threshold, 0, 1000);
    require_between("miss_share", miss_share, 1e-9, 0.5);
    require_between("margin", margin, 0, max_side / 4);
    detail::clip_limit(clip);
    require_at_least("memory_budget", memory_budget, 0);
    shard.validate();
  }

  /// The cells of a search of frames of this size.
  extent cells(extent size) const { return {size.width + 2 * margin, size.height + 2 * margin}; }
};

/// An estimate of how many times as fast as `shift_and_stack` a `tree_search` of noise would be. It is the same for
/// both backends, and 0 if the tree cannot keep to its memory budget.
template <backend Backend>
double tree_speedup(const Backend& /*backend*/, extent size, const std::vector<vec2>& velocities,
                    const std::vector<double>& times, const tree_options& options) {
  const detail::tree_plan plan = detail::plan_tree(size, velocities, times, options);
  if (!detail::layout_of<space_of<Backend>>(plan, size, options).fits) return 0;
  const double samples = static_cast<double>(options.cells(size).area()) * plan.frames();
  return samples * static_cast<double>(velocities.size()) / detail::cost_of(plan, size, options);
}

/// Cell (x, y) of a result stands for the position (x - margin, y - margin) at the `middle_time`.
template <backend Backend>
class tree_search {
  using space = space_of<Backend>;
  using word = detail::screen_word<space>;

 public:
  /// For a frame of this size at each of the times, which may be uneven and in any order. Throws if the memory budget
  /// is too small for any piece.
  SACCADE_DETAIL_SET_UP tree_search(const Backend& backend, extent size, const std::vector<vec2>& velocities,
                                    const std::vector<double>& times, const tree_options& options = {})
      : backend_(backend),
        options_(options),
        size_(size),
        plan_(detail::plan_tree(size, velocities, times, options)),
        layout_(fitting(detail::layout_of<space>(plan_, size, options))),
        screen_(static_cast<float>(detail::screen_of(plan_, options))),
        first_family_(options.shard.first(plan_.probes.size())),
        end_family_(first_family_ + options.shard.size(plan_.probes.size())),
        order_(upload(backend, timed_frames(times))),
        tiles_(upload(backend, screen_tiles())),
        members_(upload(backend, members_of(velocities))),
        first_member_(upload(backend, plan_.first_member)),
        boundaries_(upload(backend, detail::segment_boundaries(plan_))),
        first_nodes_(upload(backend, plan_.levels[1].nodes)),
        first_errors_(upload(backend, plan_.levels[1].errors)),
        time_(backend, middle_time(times)),
        heaviest_(backend, plan_.frames()),
        bands_(backend),
        marks_(backend, {layout_.cells, layout_.mark_words}),
        keys_(backend, {cells()}),
        alarm_(backend,
               "the frames are so far apart in time that the search's window drops most of them: build it for their "
               "true times, or give a stream their interval") {
    for (const detail::level_layout& level : layout_.levels)
      planes_.push_back(make_image<word>(backend, level.padded(), level.planes));
    for (std::size_t level = 1; level < plan_.levels.size(); ++level)
      tables_.push_back({upload(backend, plan_.levels[level].starts), upload(backend, places_of(level))});
    saccade::fill(backend, keys_, sort_key::none);
  }

  /// The size of the results.
  extent cells() const { return options_.cells(size_); }
  /// How many pieces the field is searched in.
  int pieces() const { return layout_.pieces(); }
  /// The SNR that a rough sum must pass.
  double screen() const { return screen_; }
  /// The time at which the cells are positions.
  span<const double, space> time() const { return time_; }

  /// Enqueues the search. Each cell of `best` gets the highest exact sum among the velocities that passed the screen
  /// there, or `maximum_fusion::none()`. Throws if a size is not as built.
  void operator()(checked<const_evidence_view<space>> frames, checked<image_view<best_velocity, space>> best) {
    require_as_built(frames, best);
    saccade::fill(backend_, marks_, 0);
    weigh(frames);
    for (int piece = 0; piece < pieces(); ++piece) {
      for (int band = 0; band < detail::weight_bands::most; ++band) {
        pack(frames, {piece, band});
        descend({piece, band}, 0, 0, planes_of(0));
      }
    }
    verify(frames, best);
    if (options_.progress) options_.progress(1);
  }

  /// Enqueues only the exact sums again, for frames in which samples have been hidden since the last search. If a mask
  /// is given, only its cells are searched. This is quick.
  void verify(checked<const_evidence_view<space>> frames, checked<image_view<best_velocity, space>> best,
              const_mask_view<space> wanted = {}) {
    require_as_built(frames, best);
    if (wanted.batch() > 0) require_same_size("the mask", wanted, best);
    const int teams = 2 * detail::concurrent_teams(backend_);
    backend_.for_each_team(teams, detail::verify_marks<space>{.frames = frames,
                                                              .order = order_.data(),
                                                              .count = frames_taken(),
                                                              .clip = detail::clip_limit(options_.clip),
                                                              .members = members_.data(),
                                                              .first_member = first_member_.data(),
                                                              .first_family = first_family_,
                                                              .end_family = end_family_,
                                                              .marks = {marks_},
                                                              .stride = plan_.stride,
                                                              .margin = options_.margin,
                                                              .wanted = wanted,
                                                              .keys = keys_,
                                                              .teams = teams});
    backend_.for_each({best.width(), best.height()}, detail::write_best<space>{.keys = keys_, .target = best});
  }

  /// For a sliding window. Enqueues giving the frames other `times`, which the backend holds, for the searches that
  /// follow. They take the frames up to `latest`, and as far back as the span of the times that this was built for.
  /// Frames that all lie too far apart for that give a `capacity_error`.
  void slide(span<const double, space> times, span<const double, space> latest) {
    require_equal("the number of times", times.size(), plan_.frames());
    const detail::tree_level& first = plan_.levels[1];
    backend_.for_each_team(1, detail::retime_frames{.times = times.data(),
                                                    .latest = only_element(latest),
                                                    .frames = plan_.frames(),
                                                    .half_span = plan_.times.back(),
                                                    .stride = plan_.stride,
                                                    .root_velocity = plan_.levels[0].nodes[0].velocity,
                                                    .boundaries = boundaries_.data(),
                                                    .segments = first.size(),
                                                    .nodes = first_nodes_.data(),
                                                    .node_count = static_cast<int>(first.nodes.size()),
                                                    .errors = first_errors_.data(),
                                                    .place_of = places_into(0),
                                                    .reference = time_.data(),
                                                    .order = order_.data(),
                                                    .starts = tables_[0].starts.data(),
                                                    .places = tables_[0].places.data(),
                                                    .too_sparse = alarm_.word()});
    alarm_.check();
  }

 private:
  /// How the next level adds one level's planes.
  struct level_tables {
    buffer<int, Backend> starts;
    buffer<std::int64_t, Backend> places;
  };

  /// One run through the tree.
  struct pass {
    int piece;
    int band;
  };

  detail::tree_layout fitting(detail::tree_layout layout) const {
    if (!layout.fits) {
      reject("memory_budget", describe(options_.memory_budget),
             "at least " + describe(layout.bytes()) + " for tracks that are this long");
    }
    return layout;
  }

  std::vector<detail::timed_frame> timed_frames(const std::vector<double>& times) const {
    std::vector<detail::timed_frame> frames;
    for (const int index : detail::time_order(times))
      frames.push_back({index, static_cast<float>(plan_.times[frames.size()]), plan_.levels[0].offsets[frames.size()]});
    return frames;
  }

  std::vector<detail::screen_tile> screen_tiles() const {
    std::vector<detail::screen_tile> tiles;
    for (const detail::family_probes& probes : plan_.probes)
      tiles.push_back(detail::screen_tile::of(probes, plan_.by_distance));
    return tiles;
  }

  std::vector<detail::family_member> members_of(const std::vector<vec2>& velocities) const {
    std::vector<detail::family_member> members;
    for (const int index : plan_.members)
      members.push_back({velocities[static_cast<std::size_t>(index)].template as<float>(), index});
    return members;
  }

  detail::plane_places places_into(std::size_t level) const {
    const auto planes = planes_[level].view();
    return {planes.pitch(), planes.image_pitch(), plan_.levels[level + 1].reach};
  }

  std::vector<std::int64_t> places_of(std::size_t level) const {
    std::vector<std::int64_t> places;
    for (const pixel_index offset : plan_.levels[level].offsets)
      places.push_back(
          places_into(level - 1)(static_cast<int>(std::ssize(places) % plan_.levels[level].terms()), offset));
    return places;
  }

  void require_as_built(const auto& frames, const auto& best) const {
    require_size("the stack of frames", frames, size_, plan_.frames());
    require_size("the target", best, cells());
  }

  const int* frames_taken() const { return tables_[0].starts.data() + plan_.levels[1].size(); }

  image_view<word, space> planes_of(std::size_t level) {
    const extent size = layout_.levels[level].size;
    return planes_[level].view().region({0, 0, size.width, size.height});
  }

  template <class Step>
  void run(pass now, const Step& step) const {
    const int teams = min(detail::concurrent_teams(backend_), step.items());
    backend_.for_each_team(
        teams, detail::step_in_band<Step>{
                   .step = step, .bands = bands_.data(), .band = now.band, .items = step.items(), .teams = teams});
  }

  void weigh(const_evidence_view<space> frames) {
    const detail::find_heaviest<space> heavy{.frames = frames, .heaviest = heaviest_.data()};
    backend_.for_each_team(heavy.count(), heavy);
    const detail::find_lightest<space> light{.frames = frames, .heaviest = heaviest_.data(), .bands = bands_.data()};
    backend_.for_each_team(light.count(), light);
    backend_.for_each_team(
        1, detail::choose_bands{
               .heaviest = heaviest_.data(), .frames = frames.batch(), .threshold = screen_, .bands = bands_.data()});
  }

  void pack(const_evidence_view<space> frames, pass now) {
    const rectangle piece = layout_.piece_at(now.piece);
    const auto pixel = [&](int cell) {
      return plan_.stride * (cell - layout_.levels[0].rim) + plan_.stride / 2 - options_.margin;
    };
    run(now, detail::pack_frames<space>{.frames = frames,
                                        .order = order_.data(),
                                        .count = frames_taken(),
                                        .gains = &bands_.data()->gains[now.band],
                                        .clip = detail::clip_limit(options_.clip),
                                        .origin = {pixel(piece.x), pixel(piece.y)},
                                        .stride = plan_.stride,
                                        .strip_height = layout_.strip_height,
                                        .planes = planes_of(0)});
  }

  /// Searches all that descends from a node whose planes are ready. It goes depth first, to keep few planes.
  // NOLINTNEXTLINE(misc-no-recursion): as deep as the tree
  void descend(pass now, std::size_t level, int node, image_view<const word, space> planes) {
    const detail::tree_level& next = plan_.levels[level + 1];
    const auto children = std::ranges::equal_range(next.nodes, node, {}, &detail::tree_node::parent);
    const auto first_of = [&](auto is_before) {
      return static_cast<int>(std::ranges::partition_point(children, is_before) - next.nodes.begin());
    };
    const int end = first_of([&](const detail::tree_node& child) { return child.first_family < end_family_; });
    const bool is_kept = level + 1 < planes_.size();
    const int together = is_kept ? layout_.levels[level + 1].nodes : 64;

    for (int first = first_of([&](const detail::tree_node& child) { return child.end_family <= first_family_; });
         first < end; first += together) {
      const int count = min(end - first, together);
      const detail::plane_terms<space> terms{.planes = planes,
                                             .starts = tables_[level].starts.data(),
                                             .places = tables_[level].places.data() + first * next.terms()};
      if (!is_kept) {
        screen(now, terms, first, count);
        continue;
      }
      const image_view<word, space> sums = planes_of(level + 1).images(0, count * next.size());
      run(now, detail::merge_segments<space>{.terms = terms, .nodes = count, .planes = sums});
      for (int k = 0; k < count; ++k) descend(now, level + 1, first + k, sums.images(k * next.size(), next.size()));
    }
  }

  void screen(pass now, const detail::plane_terms<space>& terms, int first, int count) {
    run(now, detail::screen_families<space>{.terms = terms,
                                            .probes = tiles_.data(),
                                            .first_family = first,
                                            .families = count,
                                            .piece = layout_.piece_at(now.piece),
                                            .strip_height = layout_.strip_height,
                                            .threshold = screen_,
                                            .marks = {marks_}});
    if (!options_.progress || now.band > 0) return;
    const double of_piece = static_cast<double>(first - first_family_) / (end_family_ - first_family_);
    options_.progress((now.piece + of_piece) / pieces());
  }

  Backend backend_;
  tree_options options_;
  extent size_;
  detail::tree_plan plan_;
  detail::tree_layout layout_;
  float screen_;
  int first_family_;
  int end_family_;
  buffer<detail::timed_frame, Backend> order_;
  buffer<detail::screen_tile, Backend> tiles_;
  buffer<detail::family_member, Backend> members_;
  buffer<int, Backend> first_member_;
  buffer<float, Backend> boundaries_;
  buffer<detail::tree_node, Backend> first_nodes_;
  buffer<vec2, Backend> first_errors_;
  result<double, Backend> time_;
  buffer<int, Backend> heaviest_;
  result<detail::weight_bands, Backend> bands_;
  image<std::uint32_t, Backend> marks_;
  image<std::uint64_t, Backend> keys_;
  overflow_alarm<Backend> alarm_;
  std::vector<level_tables> tables_;
  std::vector<image<word, Backend>> planes_;
};

}  // namespace saccade
