find_package(Threads REQUIRED)

add_executable(direct_copy direct_copy.cpp)
target_link_libraries(direct_copy PRIVATE Threads::Threads)

add_executable(graph_speed graph_speed.cpp)
target_link_libraries(graph_speed PRIVATE onnxscope_ui onnxscope_test_support)

add_executable(table_speed table_speed.cpp)
target_link_libraries(table_speed PRIVATE onnxscope_ui onnxscope_test_support)

add_executable(edit_speed edit_speed.cpp)
target_link_libraries(edit_speed PRIVATE onnxscope_window_driver)

add_executable(edit_memory edit_memory.cpp)
target_link_libraries(edit_memory PRIVATE onnxscope_ui Qt6::Test)
