#include "ui/widgets/plain_text.h"

#include <QDir>
#include <QFile>
#include <QHelpEvent>
#include <QLabel>
#include <QStylePainter>
#include <QToolTip>

#include "core/base/text.h"

namespace onnxscope::ui {

Path toPath(const QString& text) {
    return QFile::encodeName(text).toStdString();
}

Path typedPath(const QString& text) {
    const QString path = text.trimmed();
    return toPath(path == "~" || path.startsWith("~/") ? QDir::homePath() + path.mid(1) : path);
}

Path typedModelPath(const QString& text, const Path& folder) {
    Path typed = typedPath(text);
    if (typed.has_filename() && !toUtf8(typed.filename()).starts_with('.') &&
        !typed.has_extension()) {
        typed += ".onnx";
    }
    return folder / typed;
}

QString pathText(const Path& path) {
    return QFile::decodeName(toUtf8(path).c_str());
}

QString shownName(const Path& path) {
    return shownPath(path.has_filename() ? path.filename() : path);
}

QString shownNameAndFolder(const Path& path) {
    return shownName(path.parent_path()) + '/' + shownName(path);
}

QString shownPath(const Path& path) {
    return toQt(printable(toUtf8(path)));
}

QString plainToolTip(const QString& text) {
    return "<p style='white-space:pre'>" + text.toHtmlEscaped() + "</p>";
}

QString linkHtml(const QString& target, const QString& text, const QColor& colour) {
    return QString("<a style='text-decoration:none; color:%1' href='%2'>%3</a>")
        .arg(colour.name(), target, text.toHtmlEscaped());
}

QString withoutShortcut(QString text) {
    return text.replace('&', "&&");
}

QString spreadsheetText(const QString& text) {
    const QString start = text.trimmed().left(1);
    return !start.isEmpty() && QStringLiteral("=+-@\"").contains(start) ? '\'' + text : text;
}

namespace {

class ElidedLabel : public QLabel {
protected:
    void paintEvent(QPaintEvent*) override {
        QStylePainter(this).drawItemText(contentsRect(), static_cast<int>(alignment()), palette(),
                                         isEnabled(), shownText(), foregroundRole());
    }

    bool event(QEvent* event) override {
        if (event->type() != QEvent::ToolTip || !toolTip().isEmpty() || shownText() == text())
            return QLabel::event(event);
        QToolTip::showText(static_cast<QHelpEvent*>(event)->globalPos(), plainToolTip(text()),
                           this);
        return true;
    }

private:
    QString shownText() const {
        return fontMetrics().elidedText(text(), Qt::ElideRight, contentsRect().width());
    }
};

QLabel* withPlainText(QLabel* label, const QString& text, const char* role) {
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    label->setProperty("role", role);
    return label;
}

}  // namespace

QLabel* plainLabel(const QString& text, const char* role) {
    return withPlainText(new QLabel, text, role);
}

QLabel* elidedLabel(const QString& text, const char* role) {
    QLabel* label = withPlainText(new ElidedLabel, text, role);
    label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    return label;
}

QLabel* messageLabel(const QString& text, const char* role) {
    QLabel* label = plainLabel(text, role);
    label->setWordWrap(true);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    // A name without spaces must not make the window wider than the screen.
    label->setMinimumWidth(1);
    return label;
}

}  // namespace onnxscope::ui
