#include "ui/properties/properties_panel.h"

#include <QEvent>
#include <QScrollBar>

#include "ui/theme/theme.h"
#include "ui/widgets/focus_ring.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {
namespace {

QString escaped(const std::string& text) {
    return toQt(text).toHtmlEscaped();
}

QString muted(const std::string& text) {
    return "<span style='color:" + theme().muted.name() + "'>" + escaped(text) + "</span>";
}

}  // namespace

PropertiesPanel::PropertiesPanel(Document& document) : document_(document) {
    setAccessibleName(tr("Properties"));
    setAcceptDrops(false);
    setOpenLinks(false);
    new FocusRing(this);
    QTextBrowser::document()->setDocumentMargin(kSpaceM);
    QTextBrowser::document()->setDefaultStyleSheet("td { padding: 2px 6px 2px 0 }");
    connect(&document, &Document::loadEnded, this, &PropertiesPanel::refresh);
    connect(&document, &Document::selectionChanged, this, &PropertiesPanel::refresh);
    connect(&document, &Document::shapesChanged, this, &PropertiesPanel::refresh);
    connect(this, &QTextBrowser::anchorClicked, this, [this](const QUrl& url) {
        const uint index = url.path().toUInt();
        url.scheme() == "edit" ? emit editRequested(Editable(pencils_.at(index)))
                               : emit linkFollowed(Property(links_.at(index)));
    });
}

void PropertiesPanel::changeEvent(QEvent* event) {
    QTextBrowser::changeEvent(event);
    if (event->type() == QEvent::StyleChange) refresh();
}

QString PropertiesPanel::pencilFor(const std::optional<Editable>& what) {
    if (!what || !document_.hasGraph()) return {};
    pencils_.push_back(*what);
    return QString(
               "&nbsp;<a href='edit:%1' title='%2'><img src='pencil' width='14' height='14' "
               "style='vertical-align:middle'></a>")
        .arg(pencils_.size() - 1)
        .arg(tr("Change"));
}

void PropertiesPanel::refresh() {
    const auto& snapshot = document_.snapshot();
    if (!snapshot) return;
    const PropertySheet sheet = describeSelection(*document_.graph(), snapshot->summary,
                                                  document_.shapes(), document_.selection());
    links_.clear();
    pencils_.clear();
    QString html = "<p><span style='font-size:large; font-weight:600'>" + escaped(sheet.title) +
                   "</span>&nbsp;&nbsp;" + muted(sheet.kind) + pencilFor(sheet.editable) +
                   "</p><table width='100%' cellspacing='0' style='margin-top:6px'>";
    for (const PropertySection& section : sheet.sections) {
        if (!section.title.empty()) {
            html += "<tr><td colspan='2' style='padding-top:10px; font-weight:600'>" +
                    escaped(section.title) + "</td></tr>";
        }
        for (const std::string& paragraph : section.paragraphs) {
            const char* style =
                paragraph.starts_with(' ') ? "white-space:pre-wrap; font-family:monospace" : "";
            html += QString("<tr><td colspan='2' style='%1'>").arg(style) + escaped(paragraph) +
                    "</td></tr>";
        }
        for (const Property& property : section.properties) {
            QString value = escaped(property.value);
            if (property.link || property.scope != kNone) {
                value = "<a style='text-decoration:none; color:" + theme().accent.name() +
                        "' href='" + QString::number(links_.size()) + "'>" + value + "</a>";
                links_.push_back(property);
            }
            html += "<tr><td width='24%'>" + muted(property.name) + "</td><td width='76%'>" +
                    value + " &nbsp;" + muted(property.detail) + pencilFor(property.editable) +
                    "</td></tr>";
        }
    }
    // New shapes or an edit leave the reader at the same line.
    const std::string name = nameOfSelection(*document_.graph(), document_.selection());
    const int line = std::exchange(shownName_, name) == name ? verticalScrollBar()->value() : 0;
    QTextBrowser::document()->addResource(
        QTextDocument::ImageResource, QUrl("pencil"),
        icon("edit", &Theme::muted).pixmap({14, 14}, devicePixelRatio()));
    setHtml(html + "</table>");
    verticalScrollBar()->setValue(line);
}

}  // namespace onnxscope::ui
