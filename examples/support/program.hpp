// What every example program does alike: its --backend flag, and how it fails.
#pragma once

#include <strings.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <initializer_list>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include "saccade/circles/circle.hpp"
#include "saccade/core.hpp"
#include "saccade/io/csv.hpp"
#include "saccade/io/file.hpp"
#include "saccade/stencil/grey_scale.hpp"

namespace examples {

/// One row of CSV, with an empty cell for NaN, rounded to a millionth.
inline std::string csv_row(std::initializer_list<double> values) {
  std::string row;
  for (const double value : values) {
    row += saccade::io::format_number(std::abs(value) < 1e9 ? std::round(value * 1e6) / 1e6 + 0.0 : value) + ',';
  }
  row.back() = '\n';
  return row;
}

/// Adds a flag that takes `count` finite numbers with `separator` between them.
inline CLI::Option* add_numbers(CLI::App& flags, const std::string& name, std::vector<double>& numbers, int count,
                                char separator, const std::string& help) {
  const auto finite = [](const std::string& text) {
    return std::isfinite(saccade::io::parse_number(text).value_or(saccade::missing)) ? "" : text + " is not a number";
  };
  return flags.add_option(name, numbers, help)->delimiter(separator)->expected(count)->check(finite);
}

inline void add_circle_method(CLI::App& flags, const std::string& name, saccade::circle_method& method) {
  const auto choose = [&method](const std::string& choice) {
    if (choice != "auto") method = choice == "hough" ? saccade::circle_method::hough : saccade::circle_method::ransac;
  };
  flags.add_option_function<std::string>(name, choose, "How circles are proposed")
      ->check(CLI::IsMember({"auto", "hough", "ransac"}));
}

/// Adds --unit, which sets the metres in a unit of length.
inline CLI::Option* add_unit(CLI::App& flags, double& metres_per_unit, const std::string& help) {
  static const std::map<std::string, double> units{
      {"m", 1}, {"cm", 0.01}, {"mm", 0.001}, {"inch", 0.0254}, {"ft", 0.3048}};
  const auto choose = [&metres_per_unit](const std::string& name) { metres_per_unit = units.at(name); };
  return flags.add_option_function<std::string>("--unit", choose, help)
      ->transform(CLI::IsMember(units, CLI::ignore_case));
}

inline CLI::Option* add_scale(CLI::App& flags, saccade::grey_scale& scale) {
  const auto choose = [&scale](const std::pair<double, double>& values) {
    scale = {values.first, values.second};
    scale.validate();
  };
  return flags
      .add_option_function<std::pair<double, double>>(
          "--scale", choose, "BLACK:WHITE, the values that are 0 and 255 in frames of more than 8 bits")
      ->delimiter(':');
}

inline CLI::Option* add_offsets(CLI::App& flags, std::vector<double>& offsets) {
  return flags
      .add_option("--offset", offsets,
                  "The seconds by which each camera after the first started later; by default they are estimated")
      ->delimiter(',')
      ->check(CLI::Range(-1e12, 1e12));
}

/// The values of --offset, with or without one for the first camera, as one for each. They are NaN if none were given.
inline std::vector<double> offset_of_each(std::vector<double> given, std::size_t cameras) {
  if (given.empty()) return std::vector(cameras, saccade::missing);
  if (given.size() + 1 == cameras) given.insert(given.begin(), 0);
  if (given.size() == cameras) return given;
  throw CLI::ValidationError("--offset", "it needs a value for each of the " + std::to_string(cameras) +
                                             " cameras, or for each after the first");
}

inline CLI::Option* add_extension(CLI::App& flags, std::string& extension) {
  return flags.add_option("--extension", extension,
                          "The FITS extension to read, by number or name, or the array of a .npz");
}

/// Throws, before any work is done, if an output cannot be written or would replace one of the `others`.
inline void require_safe_output(const std::string& output, const std::vector<std::filesystem::path>& others) {
  if (output.empty()) return;
  saccade::io::require_writable(output);
  saccade::io::require_distinct(output, others);
}

inline bool is_png(const std::filesystem::path& path) { return strcasecmp(path.extension().c_str(), ".png") == 0; }

/// Refuses to write one format under another's name.
inline CLI::Validator named_like(const std::string& extension) {
  const auto check = [extension](const std::string& path) {
    const std::string given = std::filesystem::path{path}.extension().string();
    return given.empty() || strcasecmp(given.c_str(), extension.c_str()) == 0 ? ""
                                                                              : path + " does not end in " + extension;
  };
  return {check, ""};
}

/// Calls `work` with the backend that was asked for. This is a template, so that each program gets its own.
template <class Work>
void with_backend(const std::string& choice, Work work) {
  const auto work_and_say = [&](const auto& backend) {
    work(backend);
    std::cerr << "backend: " << backend.name() << '\n';
  };
  if (choice == "auto") return saccade::with_best_backend(work_and_say);
  if (choice == "cpu") return work_and_say(saccade::cpu_backend{});
#ifdef __CUDACC__
  work_and_say(saccade::cuda_backend{});
#else
  throw std::runtime_error("--backend cuda: this program was built without CUDA");
#endif
}

/// The whole of a program's `main`. `Program` has a `description`, `add_flags(app)` and `run(backend)`. Wrong flags
/// give one line and status 2, and any other failure one line and status 1.
template <class Program>
int run_program(const char* name, int argc, char** argv) noexcept {
  try {
    CLI::App flags{Program::description, name};
    Program program;
    std::string backend = "auto";
    program.add_flags(flags);
    flags.add_option("--backend", backend, "Where to compute; auto takes the GPU if one answers")
        ->check(CLI::IsMember({"auto", "cpu", "cuda"}));
    try {
      flags.parse(argc, argv);
    } catch (const CLI::Success& help) {
      return flags.exit(help);
    }
    with_backend(backend, [&](const auto& chosen) { program.run(chosen); });
    if (!std::cout.flush()) throw std::runtime_error("standard output cannot be written");
    return 0;
  } catch (const CLI::Error& error) {
    std::cerr << name << ": " << error.what() << '\n';
    return 2;
  } catch (const std::invalid_argument& error) {
    std::cerr << name << ": " << error.what() << '\n';
    return 2;
  } catch (const std::bad_alloc&) {
    std::cerr << name << ": the job needs more memory than there is\n";
    return 1;
  } catch (const std::exception& error) {
    std::cerr << name << ": " << error.what() << '\n';
    return 1;
  }
}

}  // namespace examples
