# Builds the driver probe, and embeds it in clstats_runtime. src/Makevars does the same for the R package.
set(probe_sources
  probe/main probe/trial runtime/device_info runtime/dispatch runtime/opencl
  runtime/system/common runtime/system/posix runtime/system/linux runtime/system/macos runtime/system/windows)
list(TRANSFORM probe_sources REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/\\0.cpp")
add_executable(clstats_probe ${probe_sources})
target_include_directories(clstats_probe PRIVATE src inst/include)
target_link_libraries(clstats_probe PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# A sanitizer would take a driver's crash for its own to report.
target_compile_options(clstats_probe PRIVATE -fno-sanitize=all)
target_link_options(clstats_probe PRIVATE -fno-sanitize=all $<$<NOT:$<PLATFORM_ID:Darwin>>:-s> $<$<BOOL:${MINGW}>:-static>)

set(embedded_probe ${PROJECT_BINARY_DIR}/probe/embedded_probe.inc)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/probe)
add_custom_command(OUTPUT ${embedded_probe}
  COMMAND sh ${PROJECT_SOURCE_DIR}/tools/embed-bytes.sh $<TARGET_FILE:clstats_probe> ${embedded_probe}
  DEPENDS clstats_probe
  COMMENT "Embedding the probe"
  VERBATIM)
target_sources(clstats_runtime PRIVATE ${embedded_probe})
# First, since building the R package leaves a copy in src/.
target_include_directories(clstats_runtime BEFORE PRIVATE ${PROJECT_BINARY_DIR}/probe)
