# Defines the library's targets, in the source tree and in the installed package alike. What they need depends on the
# user's CMake, compilers and libraries, so it is decided here and not when the package is installed.
cmake_policy(VERSION 3.22)

option(SACCADE_OPENCV "Read images and video with OpenCV, if it is found" ON)

function(saccade_define_core_targets include_directory)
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
endfunction()

# saccade_define_if_found(NAME TARGETS...) defines saccade::NAME, which links the targets, if they all exist.
function(saccade_define_if_found name)
  foreach(target IN LISTS ARGN)
    if(NOT TARGET ${target})
      return()
    endif()
  endforeach()
  add_library(saccade::${name} INTERFACE IMPORTED GLOBAL)
  target_link_libraries(saccade::${name} INTERFACE ${ARGN})
endfunction()

# saccade_pick_target(RESULT NAMES...) gives the first name that is a library's target. A plain name counts only if it is
# imported, since the user's project may mean something else by it.
function(saccade_pick_target result)
  foreach(target IN LISTS ARGN)
    if(TARGET ${target})
      get_target_property(imported ${target} IMPORTED)
      if(imported OR target MATCHES "::")
        set(${result} ${target} PARENT_SCOPE)
        return()
      endif()
    endif()
  endforeach()
  set(${result} "" PARENT_SCOPE)
endfunction()

# saccade_find_package(RESULT PACKAGES TARGETS) gives the library's target, from the user's project or a CMake package.
# The packages under /usr are passed over: Debian's for libzip is a fatal error unless its tools are installed too, and a
# distribution's shared libraries need no package.
function(saccade_find_package result packages targets)
  cmake_path(CONVERT "$ENV{CMAKE_PREFIX_PATH}" TO_CMAKE_PATH_LIST from_environment)
  list(APPEND CMAKE_PREFIX_PATH ${from_environment})
  list(FILTER CMAKE_PREFIX_PATH EXCLUDE REGEX "^/(usr/?)?$")
  list(FILTER CMAKE_SYSTEM_PREFIX_PATH EXCLUDE REGEX "^/(usr/?)?$")
  saccade_pick_target(target ${targets})
  foreach(package IN LISTS packages)
    if(NOT target)
      find_package(${package} CONFIG QUIET NO_CMAKE_ENVIRONMENT_PATH NO_SYSTEM_ENVIRONMENT_PATH)
      saccade_pick_target(target ${targets})
    endif()
  endforeach()
  set(${result} "${target}" PARENT_SCOPE)
endfunction()

# saccade_find(NAME PACKAGES ... TARGETS ... MODULE ... HEADER ... [FOLDERS ...] [LIBRARY ... [BESIDE ...]])
# defines saccade::with_NAME if the library is found. Package managers differ in what they call its CMake PACKAGES and
# their TARGETS. Where there is no package, it looks for the HEADER, which may be in one of the FOLDERS, and for the
# LIBRARY, and takes those named after BESIDE from the same directory. pkg-config's MODULE says where they may be, and
# what a static library needs.
function(saccade_find name)
  cmake_parse_arguments(PARSE_ARGV 1 its "" "MODULE;HEADER" "PACKAGES;TARGETS;FOLDERS;LIBRARY;BESIDE")
  saccade_find_package(target "${its_PACKAGES}" "${its_TARGETS}")
  if(target)
    saccade_define_if_found(with_${name} ${target})
    return()
  endif()

  string(TOUPPER "SACCADE_${name}" cached)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(${cached}_PC QUIET ${its_MODULE})
  endif()
  find_path(${cached}_INCLUDE_DIR ${its_HEADER} HINTS ${${cached}_PC_INCLUDE_DIRS} PATH_SUFFIXES ${its_FOLDERS})
  set(libraries "")
  if(its_LIBRARY)
    find_library(${cached}_LIBRARY NAMES ${its_LIBRARY} NAMES_PER_DIR HINTS ${${cached}_PC_LIBRARY_DIRS})
    set(libraries "${${cached}_LIBRARY}")
    cmake_path(GET ${cached}_LIBRARY PARENT_PATH directory)
    foreach(other IN LISTS its_BESIDE)
      find_library(saccade_${other} ${other} PATHS "${directory}" NO_DEFAULT_PATH NO_CACHE)
      list(APPEND libraries "${saccade_${other}}")
    endforeach()
    if(${cached}_LIBRARY MATCHES "\\.a$")
      list(APPEND libraries ${${cached}_PC_STATIC_LDFLAGS})
    endif()
  endif()
  if(${cached}_INCLUDE_DIR AND NOT libraries MATCHES "-NOTFOUND")
    add_library(saccade::with_${name} INTERFACE IMPORTED GLOBAL)
    target_include_directories(saccade::with_${name} SYSTEM INTERFACE "${${cached}_INCLUDE_DIR}")
    target_link_libraries(saccade::with_${name} INTERFACE ${libraries})
  endif()
endfunction()

# Call this in a directory of saccade's own. The targets that other packages import are then seen only there, and cannot
# clash with a copy of the library that the user's project adds later.
function(saccade_define_file_targets)
  set(CMAKE_FIND_PACKAGE_TARGETS_GLOBAL OFF)
  set(CMAKE_MESSAGE_LOG_LEVEL ERROR) # Some packages talk even when they are told to be quiet.
  find_package(PkgConfig QUIET)

  saccade_find(png PACKAGES PNG TARGETS PNG::PNG MODULE libpng HEADER png.h FOLDERS libpng16 LIBRARY png png16)
  saccade_find(zip PACKAGES libzip TARGETS libzip::zip MODULE libzip HEADER zip.h LIBRARY zip)
  saccade_define_if_found(io saccade::saccade saccade::with_png saccade::with_zip)
  if(NOT TARGET saccade::io)
    return()
  endif()

  if(SACCADE_OPENCV) # The target of videoio brings the other modules.
    saccade_find(videoio PACKAGES OpenCV TARGETS opencv_videoio opencv::opencv_videoio MODULE opencv4
      HEADER opencv2/videoio.hpp FOLDERS opencv4 opencv5 LIBRARY opencv_videoio BESIDE opencv_imgcodecs opencv_core)
    saccade_define_if_found(opencv saccade::io saccade::with_videoio)
  endif()
  if(TARGET saccade::opencv)
    target_link_libraries(saccade::io INTERFACE saccade::with_videoio)
    target_compile_definitions(saccade::io INTERFACE SACCADE_WITH_OPENCV)
  endif()

  saccade_find(cfitsio PACKAGES cfitsio unofficial-cfitsio TARGETS cfitsio::cfitsio CFITSIO::CFITSIO CFITSIO::cfitsio cfitsio
    MODULE cfitsio HEADER fitsio.h FOLDERS cfitsio LIBRARY cfitsio)
  saccade_find(zlib PACKAGES ZLIB TARGETS ZLIB::ZLIB MODULE zlib HEADER zlib.h LIBRARY z)
  saccade_define_if_found(fits saccade::io saccade::with_cfitsio saccade::with_zlib)
  saccade_find(wcslib MODULE wcslib HEADER wcshdr.h FOLDERS wcslib LIBRARY wcs)
  saccade_define_if_found(wcs saccade::io saccade::with_wcslib)

  saccade_find(yaml PACKAGES yaml-cpp TARGETS yaml-cpp::yaml-cpp yaml-cpp MODULE yaml-cpp HEADER yaml-cpp/yaml.h LIBRARY yaml-cpp)
  saccade_find(matio PACKAGES matio TARGETS matio::matio MATIO::matio MODULE matio HEADER matio.h LIBRARY matio)
  saccade_find(toml PACKAGES tomlplusplus TARGETS tomlplusplus::tomlplusplus MODULE tomlplusplus HEADER toml++/toml.h)
  saccade_define_if_found(calibration saccade::io saccade::with_yaml saccade::with_matio saccade::with_toml saccade::with_zlib)
endfunction()

function(saccade_report_opencv)
  if(SACCADE_OPENCV AND TARGET saccade::io AND NOT TARGET saccade::opencv)
    message(STATUS "saccade did not find OpenCV's core, imgcodecs and videoio, so it reads frames only from .npy, .npz and FITS files")
  endif()
endfunction()

# For the source tree, which is a directory of saccade's own.
function(saccade_define_targets include_directory)
  if(NOT TARGET saccade::saccade)
    saccade_define_core_targets("${include_directory}")
    saccade_define_file_targets()
  endif()
  if(PROJECT_IS_TOP_LEVEL)
    saccade_report_opencv()
  endif()
endfunction()
