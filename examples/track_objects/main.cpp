// Tracks the spots of a movie, or the points or boxes of a table.
#include "recording.hpp"
#include "saccade/io/images.hpp"
#include "saccade/regions/spot_finder.hpp"
#include "smoothed_boxes.hpp"
#include "support/frame_files.hpp"
#include "support/program.hpp"
#include "support/track_picture.hpp"

namespace sc = saccade;

namespace {

class track_objects_program {
 public:
  static constexpr const char* description =
      "Tracks the spots of a movie, or the points or boxes of a table. Prints a row for each detection that belongs to "
      "a "
      "track, with its frame and the track's id.";

  void add_flags(CLI::App& flags) {
    auto* input = flags.add_option_group("input")->require_option(1);
    auto* frames =
        input->add_option("frames", frames_, "A video, a folder, image or FITS files, a TIFF stack or a cube");
    auto* points = input->add_option("--points", points_, "A CSV of frame,x,y and perhaps z");
    auto* boxes = input->add_option("--boxes", boxes_, "MOTChallenge's det.txt: frame,id,left,top,width,height,score");
    frames->needs(flags.add_option("--radius", radius_, "Of a disc that holds a spot, in pixels")
                      ->check(CLI::Range(1.5, 63.0))
                      ->needs(frames));
    flags.add_flag("--dark", spots_.dark, "The spots are darker than their background")->needs(frames);
    flags.add_option("--separation", spots_.separation, "The least distance between spots")->needs(frames);
    flags.add_option("--min-height", spots_.min_height, "Of a spot after filtering; by default it follows the noise")
        ->needs(frames);
    flags.add_option("--min-mass", spots_.min_mass, "Of a spot")->needs(frames);
    examples::add_extension(flags, extension_)->needs(frames);
    auto* step =
        flags.add_option("--max-step", max_step_, "The furthest that an object may be from where it is expected")
            ->check(CLI::Range(1e-12, 1e12))
            ->excludes(boxes);
    frames->needs(step);
    points->needs(step);
    flags.add_option("--motion", motion_, "Whether an object is expected to go straight on, or to be where it was")
        ->transform(CLI::IsMember({"velocity", "brownian"}, CLI::ignore_case))
        ->excludes(boxes)
        ->capture_default_str();
    flags.add_option("--min-score", min_score_, "Boxes with a lower score are left out")->needs(boxes);
    flags.add_option("--min-hits", min_hits_, "The fewest detections in a track; by default 3 for boxes, and else 1")
        ->check(CLI::Range(1, 100));
    flags
        .add_option("--max-misses", max_misses_,
                    "The most frames in a row that a track may miss; by default 30 for boxes, and else 3")
        ->check(CLI::Range(0, 1000));
    flags.add_option("-o,--output", picture_, "A PNG of the tracks")->check(examples::named_like(".png"));
  }

  void run(const auto& backend) {
    examples::require_safe_output(picture_, {points_, boxes_});
    if (!boxes_.empty()) return track_boxes(backend);
    if (!points_.empty()) return track_points(backend);
    track_spots(backend);
  }

 private:
  using rows = std::vector<examples::tracked_detection>;

  void track_spots(const auto& backend) {
    auto source = examples::decode([&] { return sc::io::frame_source{frames_, {.extension = extension_}}; });
    const auto next = [&] { return examples::decode([&] { return source.next().grey(); }); };
    const sc::image<float> first = next();
    examples::require_safe_output(picture_, source.files());
    examples::require_no_frame(picture_, source, first.extent());
    spots_.radius = static_cast<int>(std::ceil(radius_));
    auto frame = sc::upload(backend, first);
    sc::spot_finder find{backend, frame.shape(), spots_};
    auto spots = sc::make_list<sc::spot>(backend, find.capacity());

    sc::io::detections_by_frame<sc::spot> found;
    // A frame's number has gaps where frames are missing.
    const bool is_numbered = source.doubt_about_times().empty();
    for (int index = 0; index < source.size(); ++index) {
      if (index > 0) frame = sc::upload(backend, next());
      find(frame, spots);
      const std::int64_t stated = is_numbered ? std::llround(source.numbers()[static_cast<std::size_t>(index)]) : index;
      const std::int64_t number = index > 0 ? std::max(stated, found.rbegin()->first + 1) : stated;
      found[number] = spots.to_host();
    }
    examples::note_gaps(source);
    const rows linked =
        link_points(backend, found, [](const sc::spot& each) { return sc::vec3{each.position.x, each.position.y, 0}; });
    report(linked, found, "x,y,mass,size,eccentricity,height", [](const sc::spot& each) {
      return cells_of({each.position.x, each.position.y, each.mass, each.size, each.eccentricity, each.height});
    });
    if (!picture_.empty())
      draw(examples::track_picture{first}, linked, found,
           [](const sc::spot& each) { return each.position.as<double>(); });
  }

  void track_points(const auto& backend) {
    const sc::io::point_table table = sc::io::read_points(points_);
    if (table.missing > 0) std::cerr << table.missing << " rows are left out, since their x, y or z is missing\n";
    const auto flat = [](sc::vec3 point) { return sc::vec2{point.x, point.y}; };
    const rows linked = link_points(backend, table.frames, std::identity{});
    report(linked, table.frames, table.has_z ? "x,y,z" : "x,y", [&](sc::vec3 point) {
      return sc::describe(point.x) + ',' + sc::describe(point.y) + (table.has_z ? ',' + sc::describe(point.z) : "") +
             '\n';
    });
    draw_alone(linked, table.frames, flat);
  }

  void track_boxes(const auto& backend) {
    auto frames = sc::io::read_boxes(boxes_);
    for (auto& [frame, boxes] : frames)
      std::erase_if(boxes, [&](const sc::io::scored_box& box) { return box.score < min_score_; });
    const sc::multi_tracker_options options{.min_hits = min_hits_.value_or(3), .max_misses = max_misses_.value_or(30)};
    const rows linked = examples::link_recording(backend, frames, std::mem_fn(&sc::io::scored_box::bounds),
                                                 sc::box_motion<2>{}, options, sc::overlap_cost{});
    std::cout << "frame,id,left,top,width,height,detected\n";
    for (const examples::tracked_box& row : examples::smoothed_boxes(linked, frames, {})) {
      const sc::vec2f corner = row.box.centre - row.box.size / 2;
      std::cout << row.frame << ',' << row.id << ','
                << cells_of({corner.x, corner.y, row.box.size.x, row.box.size.y, row.is_detected ? 1.0F : 0.0F});
    }
    summarise(linked, frames);
    draw_alone(linked, frames, [](const sc::io::scored_box& box) { return box.corner + box.size / 2; });
  }

  /// In units of the greatest step, and from the first point, floats serve any units and any origin.
  template <class Detection>
  rows link_points(const auto& backend, const sc::io::detections_by_frame<Detection>& frames,
                   const auto& position_of) const {
    const auto some = std::ranges::find_if(frames, [](const auto& frame) { return !frame.second.empty(); });
    const sc::vec3 origin = some != frames.end() ? position_of(some->second[0]) : sc::vec3{};
    const auto measure = [&](const Detection& each) {
      const auto steps = (position_of(each) - origin) / max_step_;
      sc::require_between("a point's distance from the first, in units of --max-step,", norm(steps), 0, 1e5);
      return steps.template as<float>();
    };
    const int misses = max_misses_.value_or(3);
    const sc::multi_tracker_options options{
        .min_hits = min_hits_.value_or(1), .max_misses = misses, .max_early_misses = misses, .caution = 0.1};
    if (motion_ == "brownian")
      return examples::link_recording(backend, frames, measure, sc::brownian<3>{.step = 0.3F, .noise = 0.003F}, options,
                                      sc::distance_cost{1});
    return examples::link_recording(backend, frames, measure,
                                    sc::nearly_constant_velocity<3>{.speed = 0.5F, .turn = 0.1F, .noise = 0.05F},
                                    options, sc::distance_cost{1});
  }

  static std::string cells_of(std::initializer_list<float> values) {
    std::string cells;
    for (const float value : values) cells += sc::describe(value) + ',';
    cells.back() = '\n';
    return cells;
  }

  static void report(const rows& linked, const auto& frames, const char* columns, const auto& text_of) {
    std::cout << "frame,id," << columns << '\n';
    for (const examples::tracked_detection& row : linked)
      std::cout << row.frame << ',' << row.id << ',' << text_of(frames.at(row.frame)[row.index]);
    summarise(linked, frames);
  }

  static void summarise(const rows& linked, const auto& frames) {
    const int tracks = linked.empty() ? 0 : std::ranges::max(linked, {}, &examples::tracked_detection::id).id;
    if (frames.size() > 1 &&
        std::ranges::none_of(frames, [&](const auto& frame) { return frames.contains(frame.first + 1); }))
      std::cerr << "no two frames have consecutive numbers, so each gap counts as misses: number the frames anew\n";
    std::size_t detections = 0;
    for (const auto& frame : frames) detections += frame.second.size();
    std::cerr << "frames: " << frames.size() << ", detections: " << detections
              << ", detections in tracks: " << linked.size() << ", tracks: " << tracks << '\n';
  }

  void draw(examples::track_picture picture, const rows& linked, const auto& frames, const auto& position_of) const {
    for (const examples::tracked_detection& row : linked)
      picture.add(row.id, position_of(frames.at(row.frame)[row.index]));
    sc::io::write_png(picture_, picture.pixels());
  }

  void draw_alone(const rows& linked, const auto& frames, const auto& position_of) const {
    if (picture_.empty()) return;
    sc::vec2 least = linked.empty() ? sc::vec2{} : position_of(frames.at(linked[0].frame)[linked[0].index]);
    sc::vec2 most = least;
    for (const examples::tracked_detection& row : linked) {
      const sc::vec2 point = position_of(frames.at(row.frame)[row.index]);
      least = {std::min(least.x, point.x), std::min(least.y, point.y)};
      most = {std::max(most.x, point.x), std::max(most.y, point.y)};
    }
    draw({least, most}, linked, frames, position_of);
  }

  std::vector<std::filesystem::path> frames_;
  std::string points_, boxes_, picture_, extension_, motion_ = "velocity";
  double radius_ = 0;
  double max_step_ = 0;
  double min_score_ = -sc::infinity;
  std::optional<int> min_hits_, max_misses_;
  sc::spot_options spots_;
};

}  // namespace

int main(int argc, char** argv) { return examples::run_program<track_objects_program>("track_objects", argc, argv); }
