add_library(fuzz_support OBJECT target.c promises.c admissible.c apply_patch.c scramble.c)
target_link_libraries(fuzz_support PUBLIC gpugate_core)

foreach(name review policy manifest)
  add_executable(fuzz_${name} fuzz_${name}.c)
  target_link_libraries(fuzz_${name} PRIVATE fuzz_support)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()
