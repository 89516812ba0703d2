# Defines the library's targets, in the source tree and in the installed package alike. What they need depends on the
# user's CMake and compilers, so it is decided here and not when the package is installed.
function(saccade_define_targets include_directory)
  if(TARGET saccade::saccade)
    return()
  endif()

  add_library(saccade::saccade INTERFACE IMPORTED GLOBAL)
  target_include_directories(saccade::saccade INTERFACE "${include_directory}")
  target_compile_features(saccade::saccade INTERFACE cxx_std_20)

  add_library(saccade::cuda INTERFACE IMPORTED GLOBAL)
  target_link_libraries(saccade::cuda INTERFACE saccade::saccade)
  if(CMAKE_VERSION VERSION_LESS 3.25.2) # These versions do not know that nvcc has C++20.
    target_compile_options(saccade::cuda INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>)
  else()
    target_compile_features(saccade::cuda INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:cuda_std_20>)
  endif()

  # Without OpenMP the CPU backend runs on one thread. Its target leaves .cu files serial.
  find_package(OpenMP QUIET COMPONENTS CXX)
  if(OpenMP_CXX_FOUND)
    target_link_libraries(saccade::saccade INTERFACE OpenMP::OpenMP_CXX)
    target_compile_options(saccade::saccade INTERFACE $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-Xcompiler=-fopenmp>)
  endif()

  find_path(SACCADE_STB_INCLUDE_DIR stb/stb_image.h)
  if(SACCADE_STB_INCLUDE_DIR)
    add_library(saccade::io INTERFACE IMPORTED GLOBAL)
    target_include_directories(saccade::io INTERFACE "${SACCADE_STB_INCLUDE_DIR}")
    target_link_libraries(saccade::io INTERFACE saccade::saccade)
  endif()

  # Their own CMake packages would define targets that clash with a copy in the user's project.
  find_path(SACCADE_YAML_INCLUDE_DIR yaml-cpp/yaml.h)
  find_path(SACCADE_PUGIXML_INCLUDE_DIR pugixml.hpp)
  find_path(SACCADE_MATIO_INCLUDE_DIR matio.h)
  find_library(SACCADE_YAML_LIBRARY yaml-cpp)
  find_library(SACCADE_PUGIXML_LIBRARY pugixml)
  find_library(SACCADE_MATIO_LIBRARY matio)
  set(headers ${SACCADE_YAML_INCLUDE_DIR} ${SACCADE_PUGIXML_INCLUDE_DIR} ${SACCADE_MATIO_INCLUDE_DIR})
  set(libraries ${SACCADE_YAML_LIBRARY} ${SACCADE_PUGIXML_LIBRARY} ${SACCADE_MATIO_LIBRARY})
  if(NOT "${headers};${libraries}" MATCHES "-NOTFOUND")
    add_library(saccade::calibration INTERFACE IMPORTED GLOBAL)
    target_include_directories(saccade::calibration INTERFACE ${headers})
    target_link_libraries(saccade::calibration INTERFACE saccade::saccade ${libraries})
  endif()

  find_path(SACCADE_CFITSIO_INCLUDE_DIR fitsio.h PATH_SUFFIXES cfitsio)
  find_library(SACCADE_CFITSIO_LIBRARY cfitsio)
  if(TARGET saccade::io AND SACCADE_CFITSIO_INCLUDE_DIR AND SACCADE_CFITSIO_LIBRARY)
    add_library(saccade::fits INTERFACE IMPORTED GLOBAL)
    target_include_directories(saccade::fits INTERFACE "${SACCADE_CFITSIO_INCLUDE_DIR}")
    target_link_libraries(saccade::fits INTERFACE saccade::io "${SACCADE_CFITSIO_LIBRARY}")
  endif()
endfunction()
