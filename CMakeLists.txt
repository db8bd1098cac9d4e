cmake_minimum_required(VERSION 3.20)
file(STRINGS DESCRIPTION version REGEX "^Version: ")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(clstats VERSION ${version} DESCRIPTION "Statistical computing on any GPU, through OpenCL" LANGUAGES CXX)
include(GNUInstallDirs)

option(CLSTATS_DEV "Treat warnings as errors" OFF)
string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" top_level)
option(CLSTATS_TESTS "Build the tests and benchmarks" ${top_level})
option(CLSTATS_PYTHON "Build the Python module" OFF)

if(top_level AND NOT CMAKE_BUILD_TYPE AND NOT CLSTATS_DEV)
  set(CMAKE_BUILD_TYPE Release)
endif()

# A folder compiled as one unit takes a fraction of the time.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra $<$<BOOL:${CLSTATS_DEV}>:-Werror>)
# GCC 12 sees overlapping copies in std::string's operator+ that are not there (GCC bug 105329).
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
# It also takes the source files that a unit includes for headers.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
# From GCC 13, any reference from a call with a temporary argument is taken to dangle.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  add_compile_options(-Wno-dangling-reference)
endif()
# A unit can have more sections than a plain object file of Windows holds.
add_compile_options("$<$<BOOL:${MINGW}>:-Wa,-mbig-obj>")

find_package(Threads REQUIRED)
include(cmake/sanitizers.cmake)

# Makes src/<folder> the library clstats_<folder>, which may use the folders named after it.
function(clstats_folder folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${folder}/*.cpp)
  add_library(clstats_${folder} STATIC ${sources})
  target_compile_features(clstats_${folder} PUBLIC cxx_std_20)
  target_include_directories(clstats_${folder} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src> $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/inst/include>)
  foreach(used IN LISTS ARGN)
    target_link_libraries(clstats_${folder} PUBLIC clstats_${used})
  endforeach()
endfunction()

clstats_folder(runtime)
clstats_folder(link)
clstats_folder(kernel runtime link)
clstats_folder(ir)
clstats_folder(stats ir)
clstats_folder(codegen stats)
clstats_folder(passes codegen)
clstats_folder(tensor runtime link kernel passes)

target_link_libraries(clstats_runtime PUBLIC Threads::Threads ${CMAKE_DL_LIBS} $<$<PLATFORM_ID:Windows>:setupapi>)
include(cmake/probe.cmake)

# <clstats/kernel.h> would otherwise look for clstats in R, wherever R's headers are at hand.
target_compile_definitions(clstats_kernel PUBLIC CLSTATS_LINKED)

add_custom_target(clstats_embed_cl
  COMMAND sh ${PROJECT_SOURCE_DIR}/tools/embed-cl.sh ${PROJECT_SOURCE_DIR}/inst/cl embedded_cl.inc
  BYPRODUCTS embedded_cl.inc
  COMMENT "Embedding inst/cl"
  VERBATIM)
add_dependencies(clstats_link clstats_embed_cl)
# First, since building the R package leaves a copy in src/.
target_include_directories(clstats_link BEFORE PRIVATE ${PROJECT_BINARY_DIR})

clstats_folder(glm runtime link)
set_source_files_properties(src/glm/host.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON) # It sets its own options.
find_package(Eigen3 REQUIRED NO_MODULE PATH_SUFFIXES cmeel.prefix/share/eigen3/cmake) # where pip puts it for a wheel
target_link_libraries(clstats_glm PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen>)

if(SKBUILD OR CLSTATS_PYTHON)
  add_subdirectory(python)
endif()
if(SKBUILD) # The wheel has no use for the rest.
  return()
endif()

# All that stands behind the public headers.
add_library(clstats INTERFACE)
add_library(clstats::clstats ALIAS clstats)
target_link_libraries(clstats INTERFACE
  clstats_tensor clstats_glm clstats_kernel clstats_passes clstats_codegen clstats_stats clstats_ir clstats_link clstats_runtime)

add_subdirectory(cli)
include(cmake/package.cmake)

if(CLSTATS_TESTS)
  # Only R uses these four. They are built here for their warnings and tests.
  clstats_folder(exec runtime link passes)
  clstats_folder(rlang passes)
  clstats_folder(replay ir)
  clstats_folder(driver exec rlang replay)

  enable_testing()
  add_subdirectory(tests/cpp)
  add_subdirectory(tests/commands)
  foreach(benchmark IN ITEMS discovery linking transfers)
    add_executable(${benchmark} EXCLUDE_FROM_ALL bench/${benchmark}.cpp)
    target_link_libraries(${benchmark} PRIVATE clstats_link clstats_runtime)
  endforeach()
  add_executable(glm_draws EXCLUDE_FROM_ALL tools/portable/glm_draws.cpp)
  target_link_libraries(glm_draws PRIVATE clstats_glm)
endif()
