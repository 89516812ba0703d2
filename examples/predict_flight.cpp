// Predicts a flight from a database of earlier ones, or measures how well that works.
#include "saccade/io/trajectories.hpp"

#include "support/program.hpp"
#include "support/statistics.hpp"
#include "support/stored_flights.hpp"

namespace sc = saccade;

namespace {

/// In the order of `sc::prediction_method`.
const std::vector<std::string> method_names{"positions", "rates", "blend", "physics", "hybrid", "auto"};

const std::string& name_of(sc::prediction_method method) { return method_names[static_cast<std::size_t>(method)]; }

class predict_flight {
 public:
  static constexpr const char* description =
      "Predicts a flight from a database of earlier ones, or measures how well that works.";

  void add_flags(CLI::App& flags) {
    flags.add_option("database", database_, "CSV with the columns flight,t,x,y,z in seconds and metres")->required();
    CLI::App* const job = flags.add_option_group("Job")->require_option(1);
    job->add_option("--evaluate", fraction_, "Leave-one-out errors, having seen this share of each flight")
        ->check(CLI::Range(0.0, 1.0));
    CLI::Option* const query = job->add_option("--query", query_, "CSV with the columns t,x,y,z: a flight so far");
    query->needs(flags.add_option("--at", time_, "The time to predict the query's position for")->needs(query));
    flags.add_option("--method", method_, "auto picks the one that predicts the database's own flights best")
        ->check(CLI::IsMember(method_names));
    examples::add_numbers(flags, "--gravity", gravity_, 3, ',', "X,Y,Z in m/s² (default 0,0,-9.81)");
    flags
        .add_option("--columns", table_.columns, "T,X,Y,Z: their names, or numbers from 1, in a file that is ambiguous")
        ->delimiter(',')
        ->expected(4);
    examples::add_unit(flags, table_.metres_per_unit, "Of lengths in files that state none (default m)");
  }

  void run(const auto& backend) {
    if (std::isnan(fraction_)) throw CLI::ValidationError("--evaluate", "nan is not a share");
    flights_ = read(database_, query_);
    auto database = examples::store_flights(backend, database_, flights_);
    // The methods that only replay stored flights do not care which way is up.
    const sc::predictor_options options = options_for(method_);
    examples::require_usable(database_, flights_,
                             options.method < sc::prediction_method::physics ? sc::vec3{} : options.motion.gravity);
    const sc::flight_model model = examples::blaming(database_, "", [&] { return sc::learn_model(database, options); });
    if (query_.empty()) {
      evaluate(database, model);
    } else {
      predict(database, model);
    }
  }

 private:
  /// --columns is for the file that needs it. If neither does, it is for both.
  std::vector<sc::trajectory> read(const std::string& path, const std::string& other) const {
    sc::io::table_options options = table_;
    if (!options.columns.empty() && !other.empty() && is_plain(path) && !is_plain(other)) options.columns.clear();
    try {
      return in_metres(sc::io::read_trajectories(path, options));
    } catch (const sc::io::column_error& error) {
      throw std::runtime_error(error.what() + std::string{"; --columns T,X,Y,Z names or numbers them"});
    }
  }

  /// Likewise --unit is not for a file whose flights fall at about g without it, and so are in metres.
  std::vector<sc::trajectory> in_metres(std::vector<sc::trajectory> flights) const {
    const sc::measured_fall fall = sc::measure_fall(flights);
    const double share = norm(fall.acceleration) / norm(options_for(method_).motion.gravity);
    const double without_unit = share / table_.metres_per_unit;
    if (!(share < 0.4 && without_unit > 0.6 && without_unit < 1.6 && norm(fall.acceleration) > 4 * fall.error))
      return flights;
    for (sc::trajectory& flight : flights) {
      for (sc::observation& sample : flight) sample.position = sample.position / table_.metres_per_unit;
    }
    return flights;
  }

  static bool is_plain(const std::string& path) {
    if (!std::filesystem::is_regular_file(path)) return false;  // A pipe can be read only once.
    const std::string text = sc::io::read_file(path);
    const char* const any = sc::io::any_unit;
    try {
      return sc::io::csv_reader{path, text, {{"t", any}, {"x", any}, {"y", any}, {"z", any}}}.has(0);
    } catch (const sc::io::file_error&) {
      return false;
    }
  }

  sc::predictor_options options_for(const std::string& method) const {
    const auto index = std::ranges::find(method_names, method.empty() ? "auto" : method) - method_names.begin();
    return {.method = static_cast<sc::prediction_method>(index),
            .motion = {.gravity = {gravity_[0], gravity_[1], gravity_[2]}}};
  }

  void evaluate(const auto& database, const sc::flight_model& model) const {
    // Each question is matched against all flights, so asking about all of many would take the square of their number.
    constexpr std::size_t most_questions = 500;
    auto questions = sc::questions_about(flights_, fraction_);
    if (const std::size_t all = questions.size(); all > most_questions) {
      for (std::size_t k = 1; k < most_questions; ++k) questions[k] = questions[k * all / most_questions];
      questions.resize(most_questions);
      std::cerr << "asking about " << most_questions << " of the " << all << " flights, evenly spread\n";
    }
    std::string table = "method,median_mm,p90_mm\n";
    for (const std::string& method : method_names) {
      if (!method_.empty() && method != method_) continue;
      std::vector<double> errors(questions.size());
      std::ranges::transform(sc::leave_one_out(database, questions, options_for(method), model), errors.begin(),
                             &sc::flight_trial::error);
      if (errors.empty()) throw sc::io::file_error(database_, "holds no flight with two observations");
      if (std::isinf(std::ranges::min(errors)) && !method_.empty()) {
        throw sc::io::file_error(database_, "gives no prediction: too little of each flight is seen, or none matches");
      }
      const auto millimetres = [&](double share) {
        const double error = sc::quantile(errors, share);
        return std::isfinite(error) ? std::round(1e5 * error) / 100 : sc::missing;
      };
      table += method + ',' + examples::csv_row({millimetres(0.5), millimetres(0.9)});
    }
    std::cout << table;
  }

  void predict(const auto& database, const sc::flight_model& model) const {
    const auto queries = read(query_, database_);
    if (queries.size() != 1) {
      throw sc::io::file_error(query_, "holds " + std::to_string(queries.size()) + " flights, but a query is one");
    }
    examples::require_usable(query_, queries, model.motion.gravity);
    sc::basic_flight_predictor predictor{database, options_for(method_), model};
    for (const sc::observation& sample : queries.front()) predictor.observe(sample);
    auto answer = sc::make_result<sc::prediction>(database.backend());
    predictor.position_at(time_, answer);

    const sc::prediction future = answer.to_host();
    if (future.status == sc::prediction_status::too_few_observations) {
      throw sc::io::file_error(query_, "has fewer than two usable observations");
    }
    if (future.status == sc::prediction_status::out_of_reach) {
      throw CLI::ValidationError("--at", "it lies more than 10 s from the query's last observation");
    }
    std::cout << "t,x,y,z\n" << examples::csv_row({time_, future.position.x, future.position.y, future.position.z});
    std::cerr << "method: " << name_of(future.method) << ", from " << predictor.flight().to_host().found << " of "
              << queries.front().size() << " observations; ";
    if (future.status == sc::prediction_status::no_match) {
      std::cerr << "no stored flight matches\n";
    } else {
      std::cerr << "90% within " << std::round(1e3 * future.uncertainty) << " mm"
                << (future.status == sc::prediction_status::poor_match ? ", but no stored flight is much like it\n"
                                                                       : "\n");
    }
  }

  std::string database_, query_, method_;
  sc::io::table_options table_;
  double fraction_ = 0;
  double time_ = 0;
  std::vector<double> gravity_{0, 0, -9.81};
  std::vector<sc::trajectory> flights_;
};

}  // namespace

int main(int argc, char** argv) { return examples::run_program<predict_flight>("predict_flight", argc, argv); }
