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
  }

  void run(const auto& backend) {
    if (std::isnan(fraction_)) throw CLI::ValidationError("--evaluate", "nan is not a share");
    flights_ = sc::io::read_trajectories(database_);
    auto database = examples::store_flights(backend, database_, flights_);
    if (query_.empty()) {
      evaluate(database);
    } else {
      predict(database);
    }
  }

 private:
  sc::predictor_options options_for(const std::string& method) const {
    const auto index = std::ranges::find(method_names, method.empty() ? "auto" : method) - method_names.begin();
    return {.method = static_cast<sc::prediction_method>(index),
            .motion = {.gravity = {gravity_[0], gravity_[1], gravity_[2]}}};
  }

  void evaluate(const auto& database) const {
    const auto questions = sc::questions_about(flights_, fraction_);
    const sc::flight_model model = sc::learn_model(database, options_for(method_));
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
        const double error = examples::quantile(errors, share);
        return std::isfinite(error) ? std::round(1e5 * error) / 100 : sc::missing;
      };
      table += method + ',' + examples::csv_row({millimetres(0.5), millimetres(0.9)});
    }
    std::cout << table;
  }

  void predict(const auto& database) const {
    const auto queries = sc::io::read_trajectories(query_);
    if (queries.size() != 1) {
      throw sc::io::file_error(query_, "holds " + std::to_string(queries.size()) + " flights, but a query is one");
    }
    sc::flight_predictor predictor{database, options_for(method_)};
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
  double fraction_ = 0;
  double time_ = 0;
  std::vector<double> gravity_{0, 0, -9.81};
  std::vector<sc::trajectory> flights_;
};

}  // namespace

int main(int argc, char** argv) { return examples::run_program<predict_flight>("predict_flight", argc, argv); }
