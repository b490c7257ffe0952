pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check>=0.13)

add_library(unit_harness OBJECT harness.c fixtures.c)
target_link_libraries(unit_harness PUBLIC gpugate_core PkgConfig::CHECK)

# One program of all test_*.c in FOLDER, and for ctest one test a file.
function(add_unit_program name folder)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/test_*.c)
  add_executable(${name} ${files} ${ARGN})
  target_include_directories(${name} PRIVATE .)
  target_link_libraries(${name} PRIVATE unit_harness)
  foreach(file IN LISTS files)
    cmake_path(GET file STEM suite)
    add_test(NAME ${suite} COMMAND ${name} ${suite})
  endforeach()
endfunction()

add_unit_program(unit_tests .)

# These replace malloc, and repeat each job thousands of times: too slow for an emulator.
if(NOT CMAKE_CROSSCOMPILING)
  add_unit_program(shortage_tests shortage shortage/faults.c)
  target_link_options(shortage_tests PRIVATE LINKER:--wrap=mmap,--wrap=munmap)
endif()
