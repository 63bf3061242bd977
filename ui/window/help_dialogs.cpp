#include "ui/window/help_dialogs.h"

#include <QApplication>
#include <QBoxLayout>
#include <QLabel>
#include <QMainWindow>
#include <QMenuBar>
#include <QPushButton>
#include <QTextBrowser>

#include "ui/theme/theme.h"
#include "ui/widgets/icon_view.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {
namespace {

using Keys = std::vector<std::pair<QString, QString>>;

QString tableOf(const QString& title, const Keys& keys) {
    QString html = "<tr><td colspan='2' style='font-weight:600; padding-top:10px'>" +
                   title.toHtmlEscaped() + "</td></tr>";
    for (const auto& [what, key] : keys) {
        html +=
            QString(
                "<tr><td>%1</td><td align='right' style='white-space:pre; color:%2'>%3</td></tr>")
                .arg(what.toHtmlEscaped(), theme().muted.name(), key.toHtmlEscaped());
    }
    return html;
}

void addKeys(const QMenu& menu, Keys& keys) {
    for (const QAction* action : menu.actions()) {
        if (action->menu() != nullptr) addKeys(*action->menu(), keys);
        if (!action->shortcut().isEmpty())
            keys.emplace_back(action->text().remove('&').remove(u'…'),
                              action->shortcut().toString(QKeySequence::NativeText));
    }
}

QString tableOf(const QMenu& menu) {
    Keys keys;
    addKeys(menu, keys);
    return tableOf(menu.title().remove('&'), keys);
}

QVBoxLayout* arrangeWithClose(QDialog& dialog) {
    dialog.setAttribute(Qt::WA_DeleteOnClose);
    auto* close = new QPushButton(QDialog::tr("Close"));
    QObject::connect(close, &QPushButton::clicked, &dialog, &QDialog::accept);
    auto* content = new QVBoxLayout;
    auto* column = new QVBoxLayout(&dialog);
    column->setContentsMargins(kSpaceXL, kSpaceXL, kSpaceXL, kSpaceXL);
    column->setSpacing(kSpaceL);
    column->addLayout(content, 1);
    column->addWidget(close, 0, Qt::AlignRight);
    return content;
}

}  // namespace

ShortcutsDialog::ShortcutsDialog(QMainWindow& window) : QDialog(&window) {
    setWindowTitle(tr("Keyboard shortcuts"));
    QStringList columns{{}, {}, {}};
    for (int place = 0; const QAction* menu : window.menuBar()->actions())
        columns[place++ < 3 ? 0 : 1] += tableOf(*menu->menu());
    columns[2] =
        tableOf(tr("In the graph"), {{tr("Walk along edges"), tr("Arrows")},
                                     {tr("Pan"), tr("Ctrl+Arrows")},
                                     {tr("Pan by a page"), tr("PgUp, PgDown")},
                                     {tr("Zoom in"), tr("+, Shift+Up")},
                                     {tr("Zoom out"), tr("-, Shift+Down")},
                                     {tr("Go to the input"), tr("Home")},
                                     {tr("Open, fold or enter"), tr("Enter")},
                                     {tr("Cancel, or select nothing"), tr("Esc")}}) +
        tableOf(tr("In a table"), {{tr("Copy"), tr("Ctrl+C")},
                                   {tr("Fold or open a group"), tr("Left, Right")},
                                   {tr("Look inside the tensor"), tr("Enter")}}) +
        tableOf(tr("In the treemap"), {{tr("Select"), tr("Arrows")},
                                       {tr("Zoom in"), tr("Enter")},
                                       {tr("Zoom out"), tr("Backspace")}}) +
        tableOf(tr("In the history"), {{tr("Rename"), tr("F2")}, {tr("Delete"), tr("Del")}}) +
        tableOf(tr("Anywhere"), {{tr("Next tab"), tr("Ctrl+Tab")}});
    QString html = "<table width='100%'><tr>";
    for (const QString& column : columns)
        html += "<td width='33%' style='padding:0 12px'><table width='100%' cellpadding='1'>" +
                column + "</table></td>";
    auto* sheet = new QTextBrowser;
    sheet->setAccessibleName(windowTitle());
    sheet->setHtml(html + "</tr></table>");
    QVBoxLayout* content = arrangeWithClose(*this);
    content->addWidget(plainLabel(windowTitle(), "title"));
    content->addWidget(sheet);
    resize(QSize(1000, 700).boundedTo(window.size()));
}

AboutDialog::AboutDialog(QWidget& window) : QDialog(&window) {
    setWindowTitle(tr("About onnxscope"));
    QVBoxLayout* content = arrangeWithClose(*this);
    content->addWidget(new IconView(icon("app"), 56));
    content->addWidget(plainLabel("onnxscope " + QApplication::applicationVersion(), "title"));
    content->addWidget(messageLabel(
        tr("See, split, check and convert ONNX models of any size. It never uses the network.")));
    content->addWidget(messageLabel(
        tr("Built with Qt %1, QCustomPlot, ONNX, ONNX Runtime, protobuf, Abseil, CLI11, "
           "nlohmann-json and "
           "xxHash. Because of QCustomPlot, this program is distributed under the "
           "GNU General Public License, version 3 or later, with no warranty. The notices and the "
           "manual are "
           "installed in share/doc/onnxscope.")
            .arg(qVersion()),
        "muted"));
    constexpr int kWidth = 460;
    resize(kWidth, heightForWidth(kWidth));
}

}  // namespace onnxscope::ui
