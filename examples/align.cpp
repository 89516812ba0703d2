// How the camera has moved in each frame, and the frames without that motion.
#include <optional>

#include "saccade/io/images.hpp"
#include "saccade/io/npy.hpp"
#include "saccade/primitives/quantiles.hpp"
#include "saccade/warp/registration.hpp"
#include "saccade/warp/warp_image.hpp"
#include "support/frame_files.hpp"
#include "support/program.hpp"

namespace sc = saccade;

namespace {

/// The mean of the frames as they were taken, beside their mean after aligning.
class comparison {
 public:
  explicit comparison(sc::extent size) : size_(size), sums_(sc::cpu_backend{}, {{2 * size.width + gap, size.height}}) {}

  void add(const sc::image<float>& frame, bool is_aligned) {
    for (int y = 0; y < std::min(frame.height(), size_.height); ++y) {
      for (int x = 0; x < std::min(frame.width(), size_.width); ++x) {
        sc::vec2& sum = sums_(x + (is_aligned ? size_.width + gap : 0), y);
        if (std::isfinite(frame(x, y))) sum = sum + sc::vec2{frame(x, y), 1};
      }
    }
  }

  /// The darkest hundredth is black, the brightest two hundredth white, and so is what no frame covers.
  sc::image<std::uint8_t> picture() const {
    std::vector<double> means(static_cast<std::size_t>(sums_.extent().area()));
    std::transform(sums_.data(), sums_.data() + means.size(), means.begin(),
                   [](sc::vec2 sum) { return sum.x / sum.y; });
    const double black = sc::quantile(means, 0.01);
    const double range = sc::quantile(means, 0.995) - black;
    auto levels = sc::make_image<std::uint8_t>(sc::cpu_backend{}, sums_.extent());
    std::ranges::transform(means, levels.data(), [&](double mean) {
      return static_cast<std::uint8_t>(255 * std::max(0.0, std::min(1.0, (mean - black) / range)));
    });
    return levels;
  }

 private:
  static constexpr int gap = 8;
  sc::extent size_;
  sc::image<sc::vec2> sums_;
};

/// Aligns frames of any size to the first that it is given.
template <class Backend>
class aligner {
 public:
  aligner(const Backend& backend, sc::extent size, sc::registration_options options)
      : options_(options),
        reference_(backend, {size}),
        frame_(backend, {}),
        steady_(backend, {size}),
        found_(backend) {}

  sc::alignment operator()(const sc::image<float>& pixels) {
    const Backend& backend = frame_.backend();
    const bool is_first = !registration_;
    if (is_first) sc::copy(backend, pixels, reference_);
    if (pixels.width() > frame_.width() || pixels.height() > frame_.height()) {
      frame_ = sc::make_image<float>(
          backend, {std::max(pixels.width(), frame_.width()), std::max(pixels.height(), frame_.height())});
      registration_.emplace(backend, frame_.shape(), options_).set_reference(reference_);
    }
    latest_ = scratch_for(frame_, pixels);
    sc::copy(backend, pixels, latest_);
    if (is_first) {
      sc::fill(backend, found_, {.to_frame = {}, .status = sc::alignment_status::ok});
    } else {
      (*registration_)(latest_, found_);
    }
    return found_.to_host();
  }

  /// The latest frame, as it lies on the first.
  sc::image<float> steadied() {
    sc::warp(frame_.backend(), latest_, found_, steady_, sc::cubic_sampler{});
    return steady_.to_host();
  }

 private:
  sc::registration_options options_;
  sc::image<float, Backend> reference_;
  sc::image<float, Backend> frame_;
  sc::image<float, Backend> steady_;
  sc::result<sc::alignment, Backend> found_;
  sc::image_view<float, sc::space_of<Backend>> latest_;
  std::optional<sc::registration<float, Backend>> registration_;
};

class align_program {
 public:
  static constexpr const char* description =
      "Lists the matrix that takes a pixel of the first frame to each frame, with empty cells where none is found.";

  void add_flags(CLI::App& flags) {
    static const std::map<std::string, sc::warp_model> models{{"auto", sc::warp_model::simplest},
                                                              {"shift", sc::warp_model::shift},
                                                              {"similarity", sc::warp_model::similarity},
                                                              {"homography", sc::warp_model::homography}};
    flags.add_option("frames", inputs_, "A video, a folder, image or FITS files, a TIFF stack or a cube")->required();
    flags
        .add_option_function<std::string>(
            "--model", [this](const std::string& name) { options_.model = models.at(name); },
            "The kind of motion; auto takes the simplest that fits each frame")
        ->transform(CLI::IsMember(models, CLI::ignore_case));
    flags.add_option("-o,--output", output_, "A .npy cube of the frames as they lie on the first")
        ->check(examples::named_like(".npy"));
    flags.add_option("--sheet", sheet_, "A PNG of the frames' mean before and after aligning")
        ->check(examples::named_like(".png"));
    examples::add_extension(flags, extension_);
  }

  void run(const auto& backend) {
    auto source = examples::decode(
        [&] { return sc::io::frame_source{inputs_, {.extension = extension_, .sizes_may_differ = true}}; });
    examples::require_safe_output(output_, source.files());
    examples::require_safe_output(sheet_, source.files());
    sc::io::require_distinct(sheet_, {output_});

    const auto next = [&] { return examples::decode([&] { return source.next().grey(); }); };
    sc::image<float> frame = next();
    const sc::extent size = frame.extent();
    aligner align{backend, size, options_};
    comparison means{sheet_.empty() ? sc::extent{} : size};
    const auto take = [&](int index) {
      if (index > 0) frame = next();
      const sc::alignment found = align(frame);
      report(index, found, source);
      if (output_.empty() && sheet_.empty()) return sc::make_image<float>(sc::cpu_backend{}, {});
      sc::image<float> steady = align.steadied();
      if (found.status == sc::alignment_status::ok) means.add(frame, false);
      means.add(steady, true);
      return steady;
    };
    if (!output_.empty()) sc::io::write_npy(output_, {size, source.size()}, take);
    for (int index = 0; index < source.size() && output_.empty(); ++index) take(index);

    if (!sheet_.empty()) sc::io::write_png(sheet_, means.picture());
    std::cout << "frame,h11,h12,h13,h21,h22,h23,h31,h32\n" << rows_;
    std::cerr << notes_ << aligned_ << " of " << source.size() << " frames are aligned\n";
  }

 private:
  void report(int index, const sc::alignment& found, const sc::io::frame_source& source) {
    const sc::matrix3& m = found.to_frame.matrix;
    rows_ += std::to_string(index);
    // The last two are far too small to be rounded to a millionth, as other programs' numbers are.
    for (const double value : {m.x.x, m.x.y, m.x.z, m.y.x, m.y.y, m.y.z, m.z.x, m.z.y})
      rows_ += ',' + (std::isnan(value) ? "" : sc::describe(static_cast<float>(value) + 0.0F));
    rows_ += '\n';
    if (found.status == sc::alignment_status::ok) {
      ++aligned_;
    } else {
      notes_ += "frame " + std::to_string(index) + " (" + source.file_of(index).string() +
                ") is not aligned: " + describe(found.status) + '\n';
    }
  }

  std::vector<std::filesystem::path> inputs_;
  std::string output_;
  std::string sheet_;
  std::string extension_;
  sc::registration_options options_;
  std::string rows_;
  std::string notes_;
  int aligned_ = 0;
};

}  // namespace

int main(int argc, char** argv) { return examples::run_program<align_program>("align", argc, argv); }
