// The files of a program that takes one picture and may draw another.
#pragma once

#include "support/frame_files.hpp"
#include "support/program.hpp"

namespace examples {

class picture_files {
 public:
  /// Returns the output's flag.
  CLI::Option* add_flags(CLI::App& flags, const std::string& output_help) {
    flags.add_option("image", input_, "An image, or a .npy or FITS file, of any depth")->required();
    add_extension(flags, extension_);
    add_scale(flags, scale_);
    flags.parse_complete_callback([this, &flags] {
      const auto& order = flags.parse_order();
      const auto output = std::ranges::find(order, flags.get_option("--output"));
      output_leads_input_ = order.end() - output > 1 && output[1] == flags.get_option("image");
    });
    return flags.add_option("-o,--output", output_, output_help)->check(named_like(".png"));
  }

  const std::string& input() const { return input_; }
  const std::string& output() const { return output_; }

  /// Of a stack or a video, it gives the first frame. Throws if the output would replace a picture of the user's.
  saccade::io::frame read() {
    require_safe_output(output_, {input_});
    if (is_first_of_a_pattern())
      throw saccade::io::file_error(
          output_, "is not written, since it seems to be one of the pictures: put -o after the image to replace it");
    if (std::filesystem::is_directory(input_))
      throw saccade::io::file_error(input_, "is a directory, and not one image");
    const held_messages held;
    saccade::io::frame_source source{{input_}, {.extension = extension_, .is_one_picture = true}};
    saccade::io::frame picture = source.next();
    saccade::io::depth_survey survey;
    survey.add(picture);
    depth_ = scale_.is_given() ? saccade::io::frame_depth{scale_, !picture.has_8_bits} : survey.depth();
    if (source.size() > 1) notes_ << "took the first of " << source.size() << " frames\n";
    if (!picture.has_8_bits)
      notes_ << "grey levels 0 to 255 are the values " << depth_.scale.black << " to " << depth_.scale.white
             << "; see --scale\n";
    return picture;
  }

  /// After `read`: the picture's depth, and lines on what was not plain about it.
  const saccade::io::frame_depth& depth() const { return depth_; }
  std::string notes() const { return notes_.str(); }

 private:
  /// The shell turns `-o *.png` into `-o a.png b.png`.
  bool is_first_of_a_pattern() const {
    const std::filesystem::path first = output_;
    const std::filesystem::path second = input_;
    return output_leads_input_ && first.parent_path() == second.parent_path() &&
           first.extension() == second.extension() && std::filesystem::is_regular_file(first) &&
           std::filesystem::file_size(first) > 0 && !saccade::io::is_own_png(first);
  }

  std::string input_, output_, extension_;
  bool output_leads_input_ = false;
  saccade::grey_scale scale_;
  saccade::io::frame_depth depth_;
  std::ostringstream notes_;
};

}  // namespace examples
