find_package(Catch2 REQUIRED)

# join_tests(LIST NAME FOLDERS...) appends one source that includes the folders' tests. Compiling the headers once for
# several folders halves the build, and means that the helpers of their tests need distinct names.
function(join_tests list name)
  list(TRANSFORM ARGN APPEND "/*_test.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB files CONFIGURE_DEPENDS ${patterns})
  list(TRANSFORM files REPLACE "(.+)" "#include \"\\1\"\n")
  list(JOIN files "" includes)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "${includes}")
  set(${list} ${${list}} "${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp" PARENT_SCOPE)
endfunction()

# These run on both backends, and each folder is a tag.
set(image_modules core primitives fit stencil warp regions edges foreground shapes circles interop)
set(motion_modules stereo tracking flight particles exposures balls tbd pipelines)
set(modules ${image_modules} ${motion_modules} faults)
join_tests(portable image_tests ${image_modules} faults/images)
join_tests(portable motion_tests ${motion_modules} faults/motion)
join_tests(host_only host_tests io examples)

add_library(test_main OBJECT main.cpp)
target_compile_features(test_main PRIVATE cxx_std_20)
target_compile_options(test_main PRIVATE -O0)
target_link_libraries(test_main PUBLIC Catch2::Catch2)

function(add_test_program name)
  saccade_add_program(${name} ${ARGN})
  saccade_use_opencv(${name})
  target_include_directories(${name} PRIVATE .)
  target_link_libraries(${name} PRIVATE test_main saccade::calibration)
endfunction()

# add_tagged_tests(PREFIX PROGRAM ENVIRONMENT TAGS...) makes a CTest test of each tag.
function(add_tagged_tests prefix program environment)
  foreach(tag IN LISTS ARGN)
    add_test(NAME ${prefix}.${tag} COMMAND ${program} "[${tag}]")
    # Tests run side by side, so a thread that spins while it waits takes a core from another.
    set_tests_properties(${prefix}.${tag} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT "OMP_WAIT_POLICY=passive;${environment}")
  endforeach()
endfunction()

function(add_cpu_test_program name)
  add_test_program(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE saccade::fits saccade::wcs)
  if(saccade_has_cuda) # For its mdspan, which the standard library has only from C++23.
    find_package(CUDAToolkit REQUIRED)
    find_path(SACCADE_MDSPAN_INCLUDE_DIR cuda/std/mdspan HINTS ${CUDAToolkit_INCLUDE_DIRS} PATH_SUFFIXES cccl REQUIRED)
    target_include_directories(${name} SYSTEM PRIVATE "${SACCADE_MDSPAN_INCLUDE_DIR}")
  endif()
endfunction()

add_cpu_test_program(cpu_tests ${portable})
add_cpu_test_program(host_tests ${host_only})
saccade_use_precompiled(cpu_tests flight tracker movers camera rims)
target_compile_options(cpu_tests PRIVATE $<$<BOOL:${SACCADE_QUICK_BUILD}>:-O1>)
target_compile_options(host_tests PRIVATE $<$<BOOL:${SACCADE_QUICK_BUILD}>:-O1>)
add_tagged_tests(cpu cpu_tests "" ${modules} opencv data)
set_tests_properties(cpu.pipelines cpu.data cpu.tbd PROPERTIES COST 2000) # The longest start first.
add_tagged_tests(host host_tests "" io examples data)

function(sanitize name)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  if(SACCADE_QUICK_BUILD) # These keep every local object in memory, and so take far longer to compile.
    list(APPEND sanitizers -fno-sanitize=null,alignment,pointer-overflow,vptr,object-size -fno-sanitize-address-use-after-scope)
  endif()
  # GCC takes the sanitizers' own checks for reads.
  target_compile_options(${name} PRIVATE ${sanitizers} -O1 $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
  target_link_options(${name} PRIVATE ${sanitizers})
endfunction()

if(SACCADE_SANITIZE)
  sanitize(host_tests) # The readers meet files from anywhere.
  if(NOT SACCADE_SANITIZE STREQUAL READERS)
    add_cpu_test_program(sanitized_tests ${portable})
    sanitize(sanitized_tests)
    add_test(NAME cpu.sanitized COMMAND sanitized_tests "~[long]~[data]~[.]")
    set_tests_properties(cpu.sanitized PROPERTIES COST 2000 ENVIRONMENT OMP_WAIT_POLICY=passive)
  endif()
endif()

if(saccade_has_cuda)
  add_test_program(cuda_tests CUDA ${portable})
  saccade_hurry(cuda_tests)
  saccade_use_precompiled(cuda_tests flight tracker movers camera rims)
  add_tagged_tests(cuda cuda_tests "" ${modules} opencv data)
  add_tagged_tests(cuda_graph cuda_tests SACCADE_TEST_GRAPHS=1 ${modules} opencv data)
endif()

if(SACCADE_EXAMPLES)
  join_tests(of_programs program_tests programs)
  add_test_program(program_tests ${of_programs})
  add_dependencies(program_tests align catch_ball circles diffusion edges ellipses own_model own_tracker find_movers plasma predict_flight
    reconstruct_flight track_ball track_objects)
  add_tagged_tests(auto program_tests "" programs)
  set_tests_properties(auto.programs PROPERTIES COST 3000) # The longest starts first.
  if(saccade_has_cuda)
    add_test(NAME cuda.own_kernel COMMAND own_kernel)
    set_tests_properties(cuda.own_kernel PROPERTIES PASS_REGULAR_EXPRESSION " 0.0[0-4]. px" SKIP_REGULAR_EXPRESSION "could not find a GPU")
  endif()
endif()

add_test(NAME design.layers COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/layers.sh")

# nvcc only checks the snippets, since they do not make a program.
find_package(Python3 QUIET COMPONENTS Interpreter)
if(saccade_has_cuda AND Python3_FOUND AND TARGET mpi_movers AND SACCADE_OPENCV_INCLUDE_DIR)
  add_test(NAME design.snippets COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/docs/check.sh" "${Python3_EXECUTABLE}"
    "${CMAKE_CUDA_COMPILER}" -isystem "${SACCADE_OPENCV_INCLUDE_DIR}" -isystem "${MPI_CXX_HEADER_DIR}")
  set_tests_properties(design.snippets PROPERTIES COST 1000)
else()
  add_test(NAME design.snippets COMMAND bash -c "echo 'Skipped: it needs nvcc, Python, OpenCV and the example for MPI.'; exit 77")
  set_tests_properties(design.snippets PROPERTIES SKIP_RETURN_CODE 77)
endif()

# The other modules take minutes to compile, so `./dev port doubles` checks those.
if(saccade_has_cuda AND Python3_FOUND AND SACCADE_NVDISASM)
  add_test(NAME design.doubles COMMAND "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/doubles.py"
    "${CMAKE_CUDA_COMPILER}" "${SACCADE_NVDISASM}" "${PROJECT_SOURCE_DIR}/cmake/precompiled/tracker.cpp")
  set_tests_properties(design.doubles PROPERTIES COST 1000)
else()
  add_test(NAME design.doubles COMMAND bash -c "echo 'Skipped: it needs nvcc, nvdisasm and Python.'; exit 77")
  set_tests_properties(design.doubles PROPERTIES SKIP_RETURN_CODE 77)
endif()

set(bindings "${CMAKE_CURRENT_SOURCE_DIR}/bindings")
if(TARGET mpi_movers)
  add_test(NAME auto.mpi COMMAND bash "${bindings}/ranks.sh" "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
  set_tests_properties(auto.mpi PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)
endif()
if(TARGET matte_edges)
  add_test(NAME cpu.python COMMAND $<TARGET_PROPERTY:matte_edges,interpreter> "${bindings}/python_test.py" Cpu)
  add_test(NAME cuda.python COMMAND $<TARGET_PROPERTY:matte_edges,interpreter> "${bindings}/python_test.py" Gpu)
  set(python_tests cpu.python cuda.python)
  if(SACCADE_NUMPY2_PYTHON) # NumPy speaks versioned DLPack from version 2 on.
    add_test(NAME cpu.python_numpy2 COMMAND "${SACCADE_NUMPY2_PYTHON}" "${bindings}/python_test.py" Cpu)
    list(APPEND python_tests cpu.python_numpy2)
  endif()
  set_tests_properties(${python_tests} PROPERTIES SKIP_RETURN_CODE 77
    ENVIRONMENT "PYTHONPATH=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
endif()
if(TARGET saccade_canny)
  add_test(NAME auto.octave COMMAND octave-cli --no-history --path "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" "${bindings}/mex_test.m")
endif()

if(SACCADE_INSTALL)
  if(saccade_has_cuda)
    list(GET CMAKE_CUDA_ARCHITECTURES 0 architecture)
    set(toolchain "${CMAKE_CUDA_COMPILER}" ${architecture})
  endif()
  set(ways archive fetched plain mistakes copies)
  if(TARGET saccade::opencv)
    list(APPEND ways layouts components)
  endif()
  foreach(way IN LISTS ways)
    add_test(NAME package.${way} COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/package/check.sh" ${way}
      "${PROJECT_BINARY_DIR}" "${CMAKE_CXX_COMPILER}" ${toolchain})
    set_tests_properties(package.${way} PROPERTIES COST 1000) # The longest start first.
  endforeach()
endif()
