// What the readers of all formats have in common. Internal.
#pragma once

#include "saccade/io/detail/frames/batches.hpp"
#include "saccade/io/frame.hpp"

namespace saccade::io::detail {

enum class row_order : std::uint8_t { unstated, bottom_up, top_down };

/// What a file says of a frame, apart from its pixels.
struct frame_label {
  double time = missing;  ///< In seconds. Infinite if the file states one that cannot be read.
  row_order rows = row_order::unstated;
};

struct file_contents {
  std::vector<frame_label> frames;
  extent size{};              ///< Empty if only decoding tells.
  bool is_video = false;      ///< Its times count from its own start,
  double interval = missing;  ///< and this is the usual step between them.
};

/// An open file. Every failure is a file_error.
class frame_file {
 public:
  explicit frame_file(std::filesystem::path path) : path_(std::move(path)) {}
  frame_file(const frame_file&) = delete;
  frame_file& operator=(const frame_file&) = delete;
  virtual ~frame_file() = default;

  /// At least one frame. Throws if the file ends early.
  virtual file_contents contents() const = 0;
  /// May be called once for each of the frames.
  virtual frame next() = 0;
  /// The FITS header of the frame with this index, as cards of 80 characters, or nothing.
  virtual std::string header(int /*index*/) const { return {}; }

  const std::filesystem::path& path() const { return path_; }

 protected:
  [[noreturn]] void fail(const std::string& cause) const { throw file_error(path_, cause); }

 private:
  std::filesystem::path path_;
};

/// Copies the grey values of `count` frames from `next()` into one batch. `whole` is its shape.
image<float> read_batch(const std::filesystem::path& path, shape<float> whole, auto next) {
  image<float> frames = make_batch(path, whole);
  for (int index = 0; index < whole.batch; ++index) {
    const frame picture = next();
    if (picture.channels.batch() == 1) {
      copy(cpu_backend{}, picture.channels, frames.view().images(index));
    } else {
      copy(cpu_backend{}, picture.grey(), frames.view().images(index));
    }
  }
  return frames;
}

inline image<float> read_batch(frame_file& file) {
  const file_contents all = file.contents();
  return read_batch(file.path(), checked_shape(file.path(), all.size.width, all.size.height, std::ssize(all.frames)),
                    [&] { return file.next(); });
}

/// Makes a frame of grey or of red, green and blue, and then perhaps of an alpha that ends at `opaque`. What is
/// transparent is laid over white, or over mid-grey if most of the rest is white. `sample(x, y, channel)` reads them.
frame make_frame(const std::filesystem::path& path, extent size, int channels, float opaque, const auto& sample) {
  const int colours = channels < 3 ? 1 : 3;
  frame result{make_batch(path, {size, colours}), opaque == 255, path};
  const auto fill = [&, planes = result.channels.view()](const auto& value) {
    for (int plane = 0; plane < colours; ++plane) {
      for (int y = 0; y < size.height; ++y) {
        for (int x = 0; x < size.width; ++x) planes(x, y, plane) = value(x, y, plane);
      }
    }
  };
  double covered = 0;  // Some writers leave an alpha that they do not use at 0.
  double covered_in_white = 0;
  for (int y = 0; y < size.height && channels > colours; ++y) {
    for (int x = 0; x < size.width; ++x) {
      const float darkest = min(sample(x, y, 0), min(sample(x, y, colours / 2), sample(x, y, colours - 1)));
      covered += sample(x, y, colours);
      covered_in_white += darkest > 0.9F * opaque ? sample(x, y, colours) : 0;
    }
  }
  if (covered > 0) {
    const float ground = covered_in_white > covered / 2 ? opaque / 2 : opaque;
    fill([&](int x, int y, int plane) {
      const float cover = sample(x, y, colours) / opaque;
      const float value = cover * sample(x, y, plane) + (1 - cover) * ground;
      return opaque > 1 ? std::round(value) : value;
    });
  } else {
    fill(sample);
  }
  return result;
}

}  // namespace saccade::io::detail
