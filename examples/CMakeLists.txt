find_package(CLI11 REQUIRED)

saccade_add_program(catch_ball CUDA catch_ball/main.cpp)
saccade_add_program(edges CUDA edges.cpp)
saccade_add_program(predict_flight CUDA predict_flight.cpp)
foreach(program catch_ball edges predict_flight)
  target_link_libraries(${program} PRIVATE CLI11::CLI11)
endforeach()
