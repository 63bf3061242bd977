find_package(Threads REQUIRED)
find_package(ONNX CONFIG REQUIRED)
find_package(Protobuf CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

# A conda prefix's libraries need the newer libstdc++ that lies beside them.
get_target_property(onnx_library ONNX::onnx LOCATION)
cmake_path(GET onnx_library PARENT_PATH onnx_library_folder)
set(ONNXSCOPE_ONNX_FOLDER ${onnx_library_folder} PARENT_SCOPE)
add_library(onnxscope_onnx INTERFACE)
set_target_properties(onnxscope_onnx PROPERTIES EXPORT_NAME dependencies)
target_link_libraries(onnxscope_onnx INTERFACE ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)

# Only these include protobuf's headers, which take seconds to compile.
set(protobuf_sources
    analysis/fixed_reshapes.cpp
    analysis/layer_norms.cpp
    analysis/mobility.cpp
    analysis/properties.cpp
    analysis/reach.cpp
    analysis/search.cpp
    analysis/summary.cpp
    analysis/usage.cpp
    check/check.cpp
    check/export_findings.cpp
    check/graph_findings.cpp
    check/inspection.cpp
    check/operator_findings.cpp
    check/shape_findings.cpp
    check/tensorrt_findings.cpp
    io/load/external_keys.cpp
    io/load/load.cpp
    io/load/payloads.cpp
    io/save/model_encoder.cpp
    io/save/pruning.cpp
    io/text_formats.cpp
    io/wire/wire_parse.cpp
    layout/card_maker.cpp
    model/bodies.cpp
    model/catalog.cpp
    model/describe.cpp
    model/graph_index.cpp
    model/model_copy.cpp
    model/operator_schema.cpp
    model/operators.cpp
    modules/draft.cpp
    modules/module_tree.cpp
    shapes/constants.cpp
    shapes/element_rules.cpp
    shapes/fact.cpp
    shapes/graph_reader.cpp
    shapes/library_rule.cpp
    shapes/multiply_adds.cpp
    shapes/node_step.cpp
    shapes/operand_rules.cpp
    shapes/profile.cpp
    shapes/runtime_rules.cpp
    shapes/shape_report.cpp
    shapes/shape_rules.cpp
    shapes/walker.cpp
    shapes/walker_bodies.cpp
    shapes/window_rules.cpp
    timing/generated_model.cpp
    timing/protobuf_baseline.cpp
    weights/elements.cpp
    weights/inventory.cpp
)
set(plain_sources
    analysis/duplicates.cpp
    analysis/paragraphs.cpp
    analysis/selection.cpp
    analysis/storage_map.cpp
    base/child_process.cpp
    base/file.cpp
    base/file_system.cpp
    base/int_lists.cpp
    base/io_buffer.cpp
    base/job.cpp
    base/system.cpp
    base/text.cpp
    base/units.cpp
    check/findings.cpp
    check/storage_findings.cpp
    check/tensorrt_versions.cpp
    check/trtexec.cpp
    io/load/data_files.cpp
    io/load/identify.cpp
    io/load/torch_files.cpp
    io/model_file.cpp
    io/neighbours.cpp
    io/save/data_layout.cpp
    io/save/data_names.cpp
    io/save/file_content.cpp
    io/save/file_writer.cpp
    io/save/placement.cpp
    io/save/save.cpp
    io/save/save_plan.cpp
    io/save/staging_names.cpp
    io/save/target_lock.cpp
    io/save/target_survey.cpp
    io/save/transaction.cpp
    io/save/verify.cpp
    io/tensor_reader.cpp
    io/wire/wire_format.cpp
    io/wire/wire_scan.cpp
    layout/columns.cpp
    layout/layered_layout.cpp
    layout/level.cpp
    layout/navigation.cpp
    layout/ordering.cpp
    layout/ranking.cpp
    layout/scene.cpp
    layout/spatial_index.cpp
    layout/stubs.cpp
    layout/tightening.cpp
    layout/visibility.cpp
    model/element_type.cpp
    model/model.cpp
    modules/hierarchy.cpp
    modules/narrow_points.cpp
    modules/node_order.cpp
    modules/runs.cpp
    modules/untangle.cpp
    shapes/dims.cpp
    shapes/shapes.cpp
    timing/comparison.cpp
    timing/comparison_plan.cpp
    timing/history.cpp
    timing/isolated_run.cpp
    timing/quiet_disk.cpp
    timing/record.cpp
    timing/record_json.cpp
    timing/report.cpp
    timing/scratch_folder.cpp
    timing/standings.cpp
    timing/timed_save.cpp
    timing/trace.cpp
    weights/decoding.cpp
    weights/narrowing.cpp
    weights/profile.cpp
    weights/scan.cpp
    weights/statistics.cpp
    weights/tensor_export.cpp
    weights/tensor_report.cpp
    weights/tensor_tree.cpp
    weights/treemap.cpp
    weights/waste.cpp
)
# Their loops may add up in any order and ignore floating-point flags, so that they vectorise.
set_source_files_properties(weights/decoding.cpp weights/narrowing.cpp weights/statistics.cpp PROPERTIES
    COMPILE_OPTIONS "-O3;-fopenmp-simd;-fno-trapping-math")

# A script travels inside the library, as a string.
function(embed_script path)
    cmake_path(GET path STEM name)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(READ ${path} script)
    file(CONFIGURE OUTPUT ${name}.inc CONTENT "R\"python(@script@)python\"\n" @ONLY)
endfunction()
embed_script(timing/time_python_save.py)

add_library(onnxscope_core STATIC ${protobuf_sources} ${plain_sources})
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
    PRIVATE onnxscope_onnx $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>
)
target_precompile_headers(onnxscope_core PRIVATE <onnx/onnx_pb.h> <filesystem> <functional>)
set_source_files_properties(${plain_sources} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

if(ONNXSCOPE_BUILD_APP OR ONNXSCOPE_BUILD_TESTS)
    add_subdirectory(convert)
    add_subdirectory(pytorch)
endif()
