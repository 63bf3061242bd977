find_package(Threads REQUIRED)
find_package(ONNX CONFIG REQUIRED)
find_package(Protobuf CONFIG REQUIRED)
find_package(absl CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(utf8cpp CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(minizip REQUIRED IMPORTED_TARGET minizip)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

# A conda prefix's libraries need the newer libstdc++ that lies beside them.
get_target_property(onnx_library ONNX::onnx LOCATION)
cmake_path(GET onnx_library PARENT_PATH onnx_library_folder)
set(ONNXSCOPE_ONNX_FOLDER ${onnx_library_folder} PARENT_SCOPE)
add_library(onnxscope_onnx INTERFACE)
set_target_properties(onnxscope_onnx PROPERTIES EXPORT_NAME dependencies)
target_link_libraries(onnxscope_onnx INTERFACE ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)

# Their loops may add up in any order and ignore floating-point flags, so that they vectorise.
set_source_files_properties(model/decoding.cpp model/narrowing.cpp weights/statistics.cpp PROPERTIES
    COMPILE_OPTIONS "-O3;-fopenmp-simd;-fno-trapping-math" SKIP_PRECOMPILE_HEADERS ON)
# Without fused multiply-adds, every processor rounds a weight to the same codes.
set_source_files_properties(weights/rounding.cpp PROPERTIES
    COMPILE_OPTIONS "-O3;-fopenmp-simd;-fno-trapping-math;-ffp-contract=off" SKIP_PRECOMPILE_HEADERS ON)

# A script or a table travels inside the library, as a string.
function(embed_text path)
    cmake_path(GET path STEM name)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(READ ${path} text)
    file(CONFIGURE OUTPUT ${name}.inc CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
endfunction()
embed_text(bench/time_python_save.py)
embed_text(ops/tensorrt_operators.csv)

add_library(onnxscope_core STATIC)
add_folders(onnxscope_core base ops model graph shapes weights idioms io check view bench)
add_library(onnxscope::core ALIAS onnxscope_core)
set_target_properties(onnxscope_core PROPERTIES EXPORT_NAME core)
target_compile_features(onnxscope_core PUBLIC cxx_std_20)
target_sources(onnxscope_core PUBLIC FILE_SET HEADERS BASE_DIRS include FILES
    include/onnxscope/error.h
    include/onnxscope/onnxscope.h
    include/onnxscope/options.h
    include/onnxscope/progress.h
)
target_include_directories(onnxscope_core PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(onnxscope_core SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_directories(onnxscope_core PUBLIC $<BUILD_INTERFACE:${onnx_library_folder}>)
target_link_libraries(onnxscope_core
    PUBLIC Threads::Threads
    PRIVATE onnxscope_onnx $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> ${CMAKE_DL_LIBS}
)
target_link_libraries(onnxscope_core
    PUBLIC absl::strings
    PRIVATE PkgConfig::minizip $<BUILD_INTERFACE:utf8cpp>
)
target_precompile_headers(onnxscope_core PRIVATE
    <onnx/onnx_pb.h> <absl/container/flat_hash_map.h> <absl/container/flat_hash_set.h>
    <filesystem> <functional>
)

if(NOT ONNXSCOPE_BUILD_TOOLS AND NOT ONNXSCOPE_BUILD_APP AND NOT ONNXSCOPE_BUILD_TESTS)
    return()
endif()

# A library of its own, so that those who only load and save need no ONNX Runtime.
find_package(onnxruntime CONFIG REQUIRED)
get_target_property(runtime_library onnxruntime::onnxruntime LOCATION)
set(ONNXSCOPE_RUNTIME_LIBRARY ${runtime_library} CACHE INTERNAL "")
find_path(RUNTIME_INCLUDE_DIR onnxruntime/core/session/onnxruntime_cxx_api.h REQUIRED)

embed_text(pytorch/export_failures.py)
embed_text(pytorch/export_to_onnx.py)
add_library(onnxscope_passes STATIC)
add_folders(onnxscope_passes runtime passes diff run pytorch tools)
optimise_lightly(onnxscope_passes)
add_library(onnxscope::tools ALIAS onnxscope_passes)
set_target_properties(onnxscope_passes PROPERTIES EXPORT_NAME tools)
target_sources(onnxscope_passes PUBLIC FILE_SET HEADERS BASE_DIRS include FILES include/onnxscope/tools.h)
target_include_directories(onnxscope_passes PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
# Only its headers: the library is loaded when it is needed.
target_include_directories(onnxscope_passes SYSTEM PRIVATE ${RUNTIME_INCLUDE_DIR})
target_link_libraries(onnxscope_passes
    PUBLIC onnxscope_core
    PRIVATE onnxscope_onnx $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> $<BUILD_INTERFACE:utf8cpp>
)
target_precompile_headers(onnxscope_passes REUSE_FROM onnxscope_core)
