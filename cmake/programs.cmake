# How the project's own examples, tests and benchmarks are built. None of this reaches the library's users.

if(NOT TARGET saccade::fits OR NOT TARGET saccade::calibration)
  message(FATAL_ERROR "The examples, tests and benchmarks need libpng, libzip, CFITSIO, yaml-cpp, toml++ and matio. Run ./dev build to install them.")
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
# Every published figure is for plain -O2.
set(CMAKE_CXX_FLAGS_RELEASE "-O2")

set(saccade_has_cuda OFF)
if(SACCADE_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
      # Build for this machine's GPU, or for an H100 if it has none.
      execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
        OUTPUT_VARIABLE capabilities ERROR_QUIET)
      string(REGEX MATCH "^([0-9]+)\\.([0-9])" capability "${capabilities}")
      if(capability)
        set(CMAKE_CUDA_ARCHITECTURES "${CMAKE_MATCH_1}${CMAKE_MATCH_2}" CACHE STRING "")
      else()
        set(CMAKE_CUDA_ARCHITECTURES 90 CACHE STRING "")
      endif()
    endif()
    enable_language(CUDA)
    set(CMAKE_CUDA_FLAGS_RELEASE "-O2")
    if(SACCADE_QUICK_BUILD)
      set(CMAKE_CUDA_FLAGS_RELEASE "-Xcompiler=-O1")
      if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
        string(APPEND CMAKE_CUDA_FLAGS_RELEASE " --Ofast-compile=max")
      endif()
    endif()
    if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
      set(saccade_has_cuda ON)
    else()
      message(STATUS "saccade needs CUDA 12 or later for C++20, so this build is for the CPU alone")
    endif()
  endif()
endif()

# A quick build gives nvcc the tests and the manual's snippets, and leaves the other programs' GPU code to clang-tidy.
if(NOT SACCADE_QUICK_BUILD)
  set(both_backends CUDA)
endif()

# saccade_add_program(NAME [CUDA] [STATIC | MODULE SUFFIX] SOURCES...) makes an executable, a library, or a module to load.
# With CUDA, nvcc compiles the sources if it is there. It gets each through a .cu file that includes it, so that the
# same source can also go into a program for the CPU alone.
function(saccade_add_program name)
  cmake_parse_arguments(PARSE_ARGV 1 program "CUDA;STATIC" "MODULE" "")
  if(program_MODULE)
    add_library(${name} MODULE)
    set_target_properties(${name} PROPERTIES PREFIX "" SUFFIX "${program_MODULE}"
      LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
  elseif(program_STATIC)
    add_library(${name} STATIC EXCLUDE_FROM_ALL)
  else()
    add_executable(${name})
  endif()
  foreach(source IN LISTS program_UNPARSED_ARGUMENTS)
    if(program_CUDA AND saccade_has_cuda AND source MATCHES "\\.cpp$")
      get_filename_component(stem "${source}" NAME_WE)
      get_filename_component(source "${source}" ABSOLUTE)
      set(wrapper "${CMAKE_CURRENT_BINARY_DIR}/cuda/${name}/${stem}.cu")
      file(CONFIGURE OUTPUT "${wrapper}" CONTENT "#include \"${source}\"\n")
      set(source "${wrapper}")
    endif()
    target_sources(${name} PRIVATE "${source}")
  endforeach()

  target_link_libraries(${name} PRIVATE saccade::io)
  if(program_CUDA AND saccade_has_cuda)
    target_link_libraries(${name} PRIVATE saccade::cuda)
    set_target_properties(${name} PROPERTIES uses_cuda ON)
  endif()
  # The library's own warnings must show here.
  set_target_properties(${name} PROPERTIES NO_SYSTEM_FROM_IMPORTED ON)
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}/examples")
  target_compile_options(${name} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wconversion;-Wshadow;-Wno-missing-field-initializers>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra,-Wno-missing-field-initializers>"
    "$<$<COMPILE_LANGUAGE:CUDA>:--diag-error=20011,20013,20014,20015>")
  if(SACCADE_WARNINGS_AS_ERRORS)
    target_compile_options(${name} PRIVATE $<IF:$<COMPILE_LANGUAGE:CUDA>,-Werror=all-warnings,-Werror>)
  endif()
endfunction()

# For a program that is only compiled, and never run, on a machine without a GPU.
function(saccade_hurry name)
  if(SACCADE_QUICK_BUILD)
    target_compile_options(${name} PRIVATE $<IF:$<COMPILE_LANGUAGE:CUDA>,-Xcompiler=-O0,-O0>)
    list(TRANSFORM CMAKE_CUDA_ARCHITECTURES REPLACE "^([0-9]+)$" "\\1-virtual" OUTPUT_VARIABLE only_ptx)
    set_target_properties(${name} PROPERTIES CUDA_ARCHITECTURES "${only_ptx}")
  endif()
endfunction()

# Each pipeline is compiled once for each backend, and saccade_use_precompiled(NAME PIPELINES...) gives a program those.
set(saccade_precompiled "${CMAKE_CURRENT_LIST_DIR}/precompiled")
foreach(pipeline flight tracker movers)
  saccade_add_program(${pipeline}_cpu STATIC "${saccade_precompiled}/${pipeline}.cpp")
  if(saccade_has_cuda)
    saccade_add_program(${pipeline}_cuda CUDA STATIC "${saccade_precompiled}/${pipeline}.cpp")
  endif()
endforeach()

function(saccade_use_precompiled name)
  get_target_property(uses_cuda ${name} uses_cuda)
  foreach(pipeline IN LISTS ARGN)
    target_compile_options(${name} PRIVATE "SHELL:-include \"${saccade_precompiled}/${pipeline}.hpp\"")
    target_link_libraries(${name} PRIVATE ${pipeline}_cpu $<$<BOOL:${uses_cuda}>:${pipeline}_cuda>)
  endforeach()
endfunction()
saccade_use_precompiled(tracker_cpu flight)
if(saccade_has_cuda)
  saccade_use_precompiled(tracker_cuda flight)
endif()

# OpenCV is the reference of the tests and a peer in the benchmarks, where it is installed. Its CMake package comes
# only with all of its modules, so the two that are needed are found one by one.
find_path(SACCADE_OPENCV_INCLUDE_DIR opencv2/imgproc.hpp PATH_SUFFIXES opencv4 opencv5)
find_library(SACCADE_OPENCV_CORE opencv_core)
find_library(SACCADE_OPENCV_IMGPROC opencv_imgproc)
function(saccade_use_opencv name)
  if(SACCADE_OPENCV AND SACCADE_OPENCV_INCLUDE_DIR AND SACCADE_OPENCV_CORE AND SACCADE_OPENCV_IMGPROC)
    target_include_directories(${name} SYSTEM PRIVATE "${SACCADE_OPENCV_INCLUDE_DIR}")
    target_link_libraries(${name} PRIVATE "${SACCADE_OPENCV_IMGPROC}" "${SACCADE_OPENCV_CORE}")
    target_compile_definitions(${name} PRIVATE SACCADE_HAS_OPENCV)
  endif()
endfunction()
