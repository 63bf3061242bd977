find_package(Qt6 REQUIRED COMPONENTS Widgets Svg PrintSupport DBus)
find_package(QCustomPlotQt6 CONFIG REQUIRED)

# Apart, so that nothing else sees D-Bus.
add_library(onnxscope_desktop_scheme STATIC theme/desktop_scheme.cpp)
set_target_properties(onnxscope_desktop_scheme PROPERTIES AUTOMOC ON)
target_link_libraries(onnxscope_desktop_scheme PRIVATE Qt6::DBus)

add_library(onnxscope_ui STATIC
    ${PROJECT_SOURCE_DIR}/resources/resources.qrc
    charts/bar_chart.cpp
    charts/chart.cpp
    charts/chart_sheet.cpp
    charts/heat_map_chart.cpp
    charts/histogram_chart.cpp
    charts/stage_chart.cpp
    charts/tensor_charts.cpp
    charts/thread_chart.cpp
    charts/throughput_chart.cpp
    check/checker.cpp
    check/dimension_grid.cpp
    check/finding_card.cpp
    check/findings_panel.cpp
    check/profile_editor.cpp
    convert/change_view.cpp
    convert/convert_dialog.cpp
    convert/convert_form.cpp
    convert/edit_dialogs.cpp
    convert/output_check_pane.cpp
    convert/output_table.cpp
    dialogs/help_dialogs.cpp
    dialogs/save_dialog.cpp
    dialogs/save_options_form.cpp
    dialogs/save_preview.cpp
    document/data_remedies.cpp
    document/document.cpp
    document/document_page.cpp
    document/properties_panel.cpp
    document/snapshot.cpp
    graph/breadcrumbs.cpp
    graph/card_fonts.cpp
    graph/card_painter.cpp
    graph/find_box.cpp
    graph/framing.cpp
    graph/graph_navigator.cpp
    graph/graph_pane.cpp
    graph/graph_picture.cpp
    graph/graph_view.cpp
    graph/look.cpp
    graph/minimap.cpp
    graph/picking.cpp
    graph/scene_painter.cpp
    jobs/job_runner.cpp
    jobs/save_queue.cpp
    pytorch/import_form.cpp
    pytorch/import_monitor.cpp
    pytorch/import_page.cpp
    theme/theme.cpp
    timings/compare_dialog.cpp
    timings/history_list.cpp
    timings/timings_page.cpp
    weights/storage_pane.cpp
    weights/storage_strips.cpp
    weights/tensor_columns.cpp
    weights/tensor_inspector.cpp
    weights/tensor_table.cpp
    weights/tensor_table_model.cpp
    weights/tensor_view.cpp
    weights/treemap_pane.cpp
    weights/treemap_view.cpp
    weights/value_grid.cpp
    weights/value_model.cpp
    weights/waste_pane.cpp
    weights/weight_facts.cpp
    weights/weights_page.cpp
    weights/weights_table.cpp
    widgets/browse_button.cpp
    widgets/export_dialog.cpp
    widgets/figure_table.cpp
    widgets/focus_ring.cpp
    widgets/legend.cpp
    widgets/message_page.cpp
    widgets/notice.cpp
    widgets/picture_file.cpp
    widgets/plain_text.cpp
    widgets/reading_order.cpp
    widgets/splitter.cpp
    widgets/task_bar.cpp
    widgets/two_line_delegate.cpp
    window/actions.cpp
    window/drop_overlay.cpp
    window/edit_menu.cpp
    window/graph_menu.cpp
    window/import_tabs.cpp
    window/main_window.cpp
    window/page_menu.cpp
    window/save_prompter.cpp
    window/save_strip.cpp
    window/settings.cpp
    window/welcome_page.cpp
)
set_target_properties(onnxscope_ui PROPERTIES AUTOMOC ON AUTORCC ON)
target_link_libraries(onnxscope_ui
    PUBLIC onnxscope_pytorch Qt6::Widgets
    PRIVATE onnxscope_desktop_scheme Qt6::Svg QCustomPlotQt6::QCustomPlotQt6
)
target_precompile_headers(onnxscope_ui PRIVATE
    <QApplication> <QBoxLayout> <QLabel> <QPainter> <QPushButton> <QTimer> <QTreeWidget> <QtEvents>
    <filesystem> <mutex> <stop_token>
)
