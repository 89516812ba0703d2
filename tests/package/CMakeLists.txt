# A user's project. check.sh copies it out of the checkout and builds it.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

macro(read_settings into)
  get_directory_property(options COMPILE_OPTIONS)
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  set(${into} "${CMAKE_BUILD_TYPE}|${CMAKE_CXX_FLAGS}|${CMAKE_CXX_FLAGS_RELEASE}|${CMAKE_CXX_STANDARD}|${options}|${languages}")
endmacro()

set(VERSION 0.1 CACHE STRING "The version of saccade to ask for")
set(COMPONENTS io fits calibration CACHE STRING "Its components")
function(find_saccade)
  find_package(saccade ${VERSION} REQUIRED ${COMPONENTS})
endfunction()

# The user may have copies of what saccade's optional headers use, added before it or after it.
add_library(cfitsio INTERFACE)

read_settings(before)
if(SACCADE_URL)
  include(FetchContent)
  FetchContent_Declare(saccade GIT_REPOSITORY "${SACCADE_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(saccade)
elseif(SACCADE_FOLDER)
  add_subdirectory("${SACCADE_FOLDER}" saccade)
else()
  find_saccade()
  find_saccade() # As another part of the project would.
endif()
read_settings(after)
if(saccade_SOURCE_DIR)
  get_directory_property(targets DIRECTORY "${saccade_SOURCE_DIR}" BUILDSYSTEM_TARGETS)
  get_directory_property(folders DIRECTORY "${saccade_SOURCE_DIR}" SUBDIRECTORIES)
endif()
if(targets OR folders OR NOT before STREQUAL after)
  message(FATAL_ERROR "saccade added '${targets}${folders}', and made ${after} of ${before}")
endif()

add_library(yaml-cpp INTERFACE)
add_library(opencv_core INTERFACE)

# FILES_OBJECT is files.cpp from an earlier build, which then is only linked.
if(TARGET saccade::fits AND TARGET saccade::calibration)
  set(FILES_OBJECT consumer/files.cpp CACHE STRING "")
  add_executable(files EXCLUDE_FROM_ALL "${FILES_OBJECT}")
  set_target_properties(files PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(files PRIVATE saccade::fits saccade::calibration)
endif()

add_executable(track_throw consumer/track_throw.cpp)
target_include_directories(track_throw PRIVATE consumer)
target_link_libraries(track_throw PRIVATE saccade::saccade)

add_library(host OBJECT consumer/host.cpp)
target_link_libraries(host PUBLIC saccade::saccade)
add_executable(from_cpp consumer/main.cpp)
target_compile_definitions(from_cpp PRIVATE WITH_CPP)
target_link_libraries(from_cpp PRIVATE host)

if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  add_library(device OBJECT consumer/device.cu)
  target_link_libraries(device PUBLIC saccade::cuda)

  add_executable(from_cu consumer/main.cpp)
  target_compile_definitions(from_cu PRIVATE WITH_CU)
  target_link_libraries(from_cu PRIVATE device)

  add_executable(from_both consumer/main.cpp)
  target_compile_definitions(from_both PRIVATE WITH_CPP WITH_CU)
  target_link_libraries(from_both PRIVATE host device)
endif()
