// The circles of the real pictures, by their authors' labels.
#pragma once

#include <fstream>
#include <map>
#include <string>
#include <vector>

#include "saccade/circles/circle.hpp"
#include "support/data.hpp"

/// By each picture's path within the folder `circles`.
inline std::map<std::string, std::vector<saccade::circle>> labelled_circles() {
  std::map<std::string, std::vector<saccade::circle>> labels;
  std::ifstream table{data_directory() / "circles" / "circles.csv"};
  std::string name;
  std::getline(table, name);
  char comma = 0;
  for (saccade::circle label;
       std::getline(table >> std::ws, name, ',') >> label.centre.x >> comma >> label.centre.y >> comma >> label.radius;)
    labels[name].push_back(label);
  return labels;
}
