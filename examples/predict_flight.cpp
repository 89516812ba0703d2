// Predicts a flight from a database of earlier ones, or measures how well that works.
#include "saccade/io/trajectories.hpp"
#include "support/leave_one_out.hpp"
#include "support/program.hpp"
#include "support/statistics.hpp"
#include "support/stored_flights.hpp"

namespace sc = saccade;

namespace {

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
        ->check(CLI::IsMember({"positions", "physics", "auto"}));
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
    return {.method = method == "physics" ? sc::prediction_method::ballistic : sc::prediction_method::positions,
            .ballistics = {.gravity = {gravity_[0], gravity_[1], gravity_[2]}}};
  }

  std::string resolve(const std::string& method, auto& database) const {
    if (method != "auto") return method;
    const auto median_error = [&](const std::string& candidate) {
      return examples::quantile(examples::leave_one_out(database, flights_, options_for(candidate), 0.4, 100), 0.5);
    };
    return median_error("positions") < median_error("physics") ? "positions" : "physics";
  }

  void evaluate(auto& database) const {
    std::string table = "method,median_mm,p90_mm\n";
    for (const std::string method : {"positions", "physics", "auto"}) {
      if (!method_.empty() && method != method_) continue;
      const auto errors =
          examples::leave_one_out(database, flights_, options_for(resolve(method, database)), fraction_);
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

  void predict(auto& database) const {
    const auto queries = sc::io::read_trajectories(query_);
    if (queries.size() != 1) {
      throw sc::io::file_error(query_, "holds " + std::to_string(queries.size()) + " flights, but a query is one");
    }
    const std::string method = resolve(method_.empty() ? "auto" : method_, database);
    sc::flight_predictor predictor{database, options_for(method)};
    for (const sc::observation& sample : queries.front()) predictor.observe(sample);
    auto answer = sc::make_result<sc::prediction>(database.backend());
    predictor.position_at(time_, answer);

    const sc::prediction future = answer.to_host();
    if (future.status == sc::prediction_status::too_few_observations) {
      throw sc::io::file_error(query_, "has fewer than two usable observations");
    }
    std::cout << "t,x,y,z\n" << examples::csv_row({time_, future.position.x, future.position.y, future.position.z});
    std::cerr << "method: " << method << ", from " << predictor.flight().to_host().found << " of "
              << queries.front().size() << " observations; ";
    if (future.status == sc::prediction_status::no_match) {
      std::cerr << "no stored flight matches\n";
    } else {
      std::cerr << (method == "physics" ? "standard error " : "the match is off by ")
                << std::round(1e3 * future.uncertainty) << " mm\n";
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
