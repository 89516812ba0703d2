// The CPU's stencil engine. A thread sweeps down a band of rows, strip by strip. Each pass keeps the last few rows of
// its input in a ring on the stack, small enough for the first-level cache, and pulls new rows from the pass before it.
// Borders are written into the ring, so the loop over a row has no branch and vectorises.
#pragma once

#include "saccade/stencil/computed_images.hpp"
#include "saccade/stencil/detail/cpu/row_loop.hpp"
#include "saccade/stencil/detail/cpu/writers.hpp"

namespace saccade::detail::cpu {

/// The part of one image that a pass must compute: columns `left` to `right - 1`, from row `top` down. It may overhang.
struct strip {
  int left;
  int right;
  int top;
  int image;
  instruction_set instructions;

  /// Runs a stage on the pixels of row y that lie inside the image.
  template <class Stage, class Rows, class Sink>
  void run(const Stage& stage, const Rows& input, const Sink& output, int y, int width) const {
    run_vectorised(instructions,
                   row_loop<Stage, Rows, Sink>{&stage, input, output, max(left, 0), min(right, width), y, image});
  }
};

/// Computes a pass's rows, from the top down.
template <class Pass, class Source, bool = Pass::is_first>
class row_producer {
 public:
  row_producer(const Source& source, strip area)
      : size_(source.extent()),
        area_(area),
        input_area_{area.left - Pass::radius_x, area.right + Pass::radius_x, area.top - Pass::radius_y, area.image,
                    area.instructions},
        upstream_(source, input_area_),
        next_row_(max(input_area_.top, 0)) {
    if constexpr (Pass::border == border_rule::zero) ring_[rows] = {};
  }

  /// Gives the strip's pixels in row y to `output`.
  void produce(const Pass& pass, int y, const auto& output) {
    for (; next_row_ <= min(y + Pass::radius_y, size_.height - 1); ++next_row_) pull(pass, ring_[next_row_ % rows]);

    buffered_rows<input, Pass::radius_y> around{{}, origin()};
    SACCADE_UNROLL
    for (int k = 0; k < rows; ++k) {
      const int wanted = y + k - Pass::radius_y;
      const int inside = index_inside(Pass::border, wanted, size_.height);
      around.rows[k] = &ring_[Pass::border == border_rule::zero && inside != wanted ? rows : inside % rows];
    }
    area_.run(pass.stage, around, output, y, size_.width);
  }

 private:
  using input = typename Pass::input;
  static constexpr int rows = 2 * Pass::radius_y + 1;

  /// The column at the start of a buffer. Strips begin at multiples of the margin, so their pixels are aligned.
  int origin() const { return (input_area_.left + row_margin) / row_margin * row_margin - row_margin; }

  void pull(const Pass& pass, row_buffer<input>& target) {
    const buffer_sink<input> output{.row = &target, .origin = origin()};
    upstream_.produce(pass.upstream, next_row_, output);
    const auto pad = [&](int x) {
      const int inside = index_inside(Pass::border, x, size_.width);
      output(x, Pass::border == border_rule::zero ? input{} : target.load(inside - output.origin));
    };
    for (int x = max(input_area_.left, -Pass::radius_x); x < 0; ++x) pad(x);
    for (int x = size_.width; x < min(input_area_.right, size_.width + Pass::radius_x); ++x) pad(x);
  }

  extent size_;
  strip area_;
  strip input_area_;
  row_producer<typename Pass::upstream_type, Source> upstream_;
  int next_row_;
  alignas(64) row_buffer<input> ring_[rows + (Pass::border == border_rule::zero ? 1 : 0)];  // The extra row is zeros.
};

/// The first pass reads the image itself.
template <class Pass, class Source>
class row_producer<Pass, Source, true> {
  using pixel = typename Source::value_type;

 public:
  row_producer(const Source& source, strip area) : source_(source), area_(area) {}

  void produce(const Pass& pass, int y, const auto& output) const {
    const int left = max(area_.left, 0);
    const int right = min(area_.right, source_.width());
    if constexpr (computed_images<Source>) {
      array<pixel, max_strip_width + 2 * row_margin> pixels;
      compute_row(area_.instructions, source_, left, right, y, area_.image, pixels.begin());
      area_.run(pass.stage, source_row<pixel>{pixels.begin(), left}, output, y, source_.width());
    } else {
      // A strip's rows are too short for the processor to see them coming.
      prefetch(source_.row(min(y + 2, source_.height() - 1), area_.image) + left, right - left);
      area_.run(pass.stage, source_row<pixel>{source_.row(y, area_.image), 0}, output, y, source_.width());
    }
  }

 private:
  Source source_;
  strip area_;
};

}  // namespace saccade::detail::cpu

namespace saccade::detail {

template <class Chain, class Source, class Target, class Pixel = typename Source::value_type>
void run_stencil(const cpu_backend& backend, const Chain& chain, const Source& source, const Target& target) {
  constexpr std::int64_t pixels_per_thread = 1 << 15;
  const int width = source.width();
  const int strip_width = round_up(divide_up(width, divide_up(width, cpu::max_strip_width)), cpu::row_margin);
  split_rows(backend, source, pixels_per_thread, [&](int image, int top, int bottom) {
    const auto passes = plan<Pixel>(chain, image);
    cpu::row_writer<Target, stage_output<Chain, Pixel>> writer{target, image};
    for (int left = 0; left < width; left += strip_width) {
      const cpu::strip area{left, min(left + strip_width, width), top, image, backend.instructions};
      cpu::row_producer<plan_of<Chain, Pixel>, Source> producer{source, area};
      for (int y = top; y < bottom; ++y) {
        producer.produce(passes, y, writer.begin_row(area.left, y));
        writer.end_row(area.left, area.right, y);
      }
    }
  });
}

}  // namespace saccade::detail
