cmake_minimum_required(VERSION 3.21)

set_property(DIRECTORY PROPERTY CMAKE_CONFIGURE_DEPENDS chart/Chart.yaml)
file(STRINGS chart/Chart.yaml version REGEX "^version:")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version}")
project(gpugate VERSION ${version} LANGUAGES C
  DESCRIPTION "Kubernetes admission webhook for GPU clusters")

option(GPUGATE_TESTS "Build the unit tests" OFF)
option(GPUGATE_FUZZ "Build the libFuzzer targets (needs clang)" OFF)
option(GPUGATE_WERROR "Treat warnings as errors" OFF)
set(GPUGATE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
include(CheckPIESupported)
check_pie_supported()

# Members that an initializer leaves out are zero, and the tables rely on that.
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wundef -Wvla -Wstrict-prototypes
  -Wmissing-prototypes -Wno-missing-field-initializers -fstack-protector-strong
  -fstack-clash-protection)
add_link_options(LINKER:-z,relro,-z,now,-z,noexecstack,--as-needed)
if(GPUGATE_WERROR)
  add_compile_options(-Werror)
endif()
if(GPUGATE_SANITIZE)
  add_compile_options(-fsanitize=${GPUGATE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${GPUGATE_SANITIZE})
elseif(NOT CMAKE_BUILD_TYPE STREQUAL Debug)
  add_compile_options(-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
endif()
if(GPUGATE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET
  libmicrohttpd>=0.9.74 gnutls>=3.6.3 libcrypto>=3 jansson>=2.13 yaml-0.1 libcurl>=7.68 libpcre2-8)

file(GLOB presets CONFIGURE_DEPENDS policies/*.yaml)
add_custom_command(OUTPUT presets.c DEPENDS ${presets} cmake/presets.cmake VERBATIM
  COMMAND "${CMAKE_COMMAND}" "-DFOLDER=${PROJECT_SOURCE_DIR}/policies" -DOUTPUT=presets.c
    -P "${PROJECT_SOURCE_DIR}/cmake/presets.cmake")

# Everything but main, so that tests and fuzzers link the same code.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
list(FILTER sources EXCLUDE REGEX "/cli/main\\.c$")
add_library(gpugate_core STATIC ${sources} presets.c)
target_include_directories(gpugate_core PUBLIC src)
target_compile_definitions(gpugate_core PUBLIC _GNU_SOURCE GPUGATE_VERSION="${PROJECT_VERSION}")
target_link_libraries(gpugate_core PUBLIC PkgConfig::LIBRARIES unistring Threads::Threads)
file(GLOB_RECURSE review_readers src/k8s/*.c src/engine/*.c src/admission/*.c)
set_property(SOURCE ${review_readers} PROPERTY COMPILE_OPTIONS -include codec/json_guard.h)

add_executable(gpugate src/cli/main.c)
target_link_libraries(gpugate PRIVATE gpugate_core)

if(GPUGATE_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
endif()
if(GPUGATE_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
include(cmake/install.cmake)
