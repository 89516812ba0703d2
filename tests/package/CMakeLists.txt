# A user's project. check.sh copies it out of the checkout and builds it against the installed package.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

find_package(saccade 0.1 REQUIRED COMPONENTS io fits calibration)

add_executable(from_cpp consumer/main.cpp consumer/host.cpp)
target_compile_definitions(from_cpp PRIVATE WITH_CPP)
target_link_libraries(from_cpp PRIVATE saccade::saccade)

if(WITH_CUDA)
  enable_language(CUDA)
  add_library(device OBJECT consumer/device.cu)
  target_link_libraries(device PUBLIC saccade::cuda)

  add_executable(from_cu consumer/main.cpp)
  target_compile_definitions(from_cu PRIVATE WITH_CU)
  target_link_libraries(from_cu PRIVATE device)

  add_executable(from_both consumer/main.cpp consumer/host.cpp)
  target_compile_definitions(from_both PRIVATE WITH_CPP WITH_CU)
  target_link_libraries(from_both PRIVATE device)

  foreach(mistake HOST_FUNCTORS HOST_MEMORY)
    add_library(${mistake} OBJECT EXCLUDE_FROM_ALL mistakes/mistakes.cu)
    target_compile_definitions(${mistake} PRIVATE ${mistake})
    target_link_libraries(${mistake} PRIVATE saccade::cuda)
  endforeach()
  add_library(no_mistake OBJECT mistakes/mistakes.cu)
  target_link_libraries(no_mistake PRIVATE saccade::cuda)
endif()
