find_package(Qt6 REQUIRED COMPONENTS Widgets PrintSupport DBus)
find_package(QCustomPlotQt6 CONFIG REQUIRED)

add_library(onnxscope_window_driver STATIC window_driver.cpp)
target_link_libraries(onnxscope_window_driver PUBLIC onnxscope_ui onnxscope_test_support Qt6::Test)

set(launcher_test_importing ${with_pytorch})
foreach(name test_viewing test_graph test_saving test_timings test_weights_view test_checking
             test_editing test_graph_editing test_history test_running test_diff test_quantizing test_import_offer test_importing test_desktop)
    onnxscope_add_test(${name} SOURCES ${name}.cpp LAUNCHER ${launcher_${name}}
                       LIBRARIES onnxscope_window_driver QCustomPlotQt6::QCustomPlotQt6)
    # Optimising the tests themselves takes far longer than it saves.
    target_compile_options(${name} PRIVATE -O0)
    set_tests_properties(${name} PROPERTIES ENVIRONMENT QT_QPA_PLATFORM=offscreen)
endforeach()
target_compile_definitions(test_graph_editing PRIVATE SAMPLE="${PROJECT_SOURCE_DIR}/resources/samples/sample-resnet.onnx")
add_dependencies(test_history onnxscope)
target_compile_definitions(test_history PRIVATE PROGRAM_FOLDER="$<TARGET_FILE_DIR:onnxscope>")
set_tests_properties(test_importing PROPERTIES SKIP_RETURN_CODE 77)
target_compile_definitions(test_importing PRIVATE NETWORKS="${PROJECT_SOURCE_DIR}/tests/pytorch/networks.py")

onnxscope_add_test(test_workspace SOURCES test_workspace.cpp LIBRARIES onnxscope_ui onnxscope_test_support)
target_compile_options(test_workspace PRIVATE -O0)

onnxscope_add_test(test_scheme SOURCES test_scheme.cpp LIBRARIES onnxscope_ui Qt6::DBus
                   LAUNCHER dbus-run-session --)
set_tests_properties(test_scheme PROPERTIES ENVIRONMENT QT_QPA_PLATFORM=offscreen)

if(ONNXSCOPE_SANITIZERS)
    return()
endif()
foreach(name manual_pictures run_pictures editing_picture quantizing_picture)
    add_executable(${name} ${name}.cpp)
    target_link_libraries(${name} PRIVATE onnxscope_window_driver)
endforeach()
