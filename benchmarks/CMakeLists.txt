find_package(benchmark REQUIRED)

function(add_benchmark_program name source)
  saccade_add_program(${name} CUDA ${source})
  target_include_directories(${name} PRIVATE .)
  target_link_libraries(${name} PRIVATE benchmark::benchmark)
endfunction()

add_benchmark_program(canny_benchmark edges/canny_benchmark.cpp)
saccade_use_opencv(canny_benchmark)

# NPP is a peer where it is installed. Set NPP_ROOT if it lies outside the toolkit.
if(saccade_has_cuda)
  find_package(CUDAToolkit REQUIRED)
  set(npp_hints ${NPP_ROOT} $ENV{NPP_ROOT} "${CUDAToolkit_LIBRARY_DIR}/..")
  find_path(SACCADE_NPP_INCLUDE_DIR nppi_filtering_functions.h HINTS ${npp_hints} PATH_SUFFIXES include)
  find_library(SACCADE_NPP_FILTERS nppif_static HINTS ${npp_hints} PATH_SUFFIXES lib lib64)
  find_library(SACCADE_NPP_CORE nppc_static HINTS ${npp_hints} PATH_SUFFIXES lib lib64)
  if(SACCADE_NPP_INCLUDE_DIR AND SACCADE_NPP_FILTERS AND SACCADE_NPP_CORE)
    target_include_directories(canny_benchmark SYSTEM PRIVATE "${SACCADE_NPP_INCLUDE_DIR}")
    target_link_libraries(canny_benchmark PRIVATE "${SACCADE_NPP_FILTERS}" "${SACCADE_NPP_CORE}" CUDA::culibos)
    target_compile_definitions(canny_benchmark PRIVATE SACCADE_HAS_NPP)
  endif()
endif()
