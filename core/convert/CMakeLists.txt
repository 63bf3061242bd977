# Apart from the installed library, so that its users need no ONNX Runtime.
find_package(onnxruntime CONFIG REQUIRED)
get_target_property(runtime_library onnxruntime::onnxruntime LOCATION)
set(ONNXSCOPE_RUNTIME_LIBRARY ${runtime_library} CACHE INTERNAL "")
find_path(RUNTIME_INCLUDE_DIR onnxruntime/core/session/onnxruntime_cxx_api.h REQUIRED)

set(plain_sources
    ../runtime/array.cpp
    ../runtime/difference.cpp
    ../runtime/feeds.cpp
    ../runtime/session.cpp
    suggestions.cpp
)
add_library(onnxscope_convert STATIC ${plain_sources}
    ../runtime/check_child.cpp
    ../runtime/output_check.cpp
    change.cpp
    convert.cpp
    dynamic_batch.cpp
    edits.cpp
    graph_edits.cpp
    half.cpp
    half_plan.cpp
    housekeeping.cpp
    inlining.cpp
    input_shapes.cpp
    layer_norm_fusion.cpp
    opset.cpp
    opset_rules.cpp
    rewrite.cpp
    sample_mixing.cpp
    simplify/folding.cpp
    simplify/fusions.cpp
    simplify/identical_weights.cpp
    simplify/local_rules.cpp
    simplify/simplify.cpp
)
# Only its headers: session.cpp loads the library when it is needed.
target_include_directories(onnxscope_convert SYSTEM PRIVATE ${RUNTIME_INCLUDE_DIR})
target_link_libraries(onnxscope_convert
    PUBLIC onnxscope_core
    PRIVATE onnxscope_onnx nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS}
)
target_precompile_headers(onnxscope_convert PRIVATE <onnx/onnx_pb.h> <absl/container/flat_hash_map.h>
                          <absl/container/flat_hash_set.h> <filesystem> <functional>)
set_source_files_properties(${plain_sources} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
