#include "ui/widgets/name_completer.h"

#include <QAbstractItemView>
#include <QCompleter>
#include <QKeyEvent>
#include <QLineEdit>
#include <QListView>
#include <QPlainTextEdit>
#include <QStringListModel>
#include <QTextBlock>

namespace onnxscope::ui {
namespace {

class NameCompleter : public QCompleter {
public:
    NameCompleter(QWidget& field, NameSource names) : QCompleter(&field), names_(std::move(names)) {
        setWidget(&field);
        setFilterMode(Qt::MatchContains);
        setCaseSensitivity(Qt::CaseInsensitive);
    }

    void offer(const QString& typed) {
        if (model() == nullptr) {
            setModel(new QStringListModel(names_(), this));
            qobject_cast<QListView*>(popup())->setUniformItemSizes(true);
        }
        setCompletionPrefix(typed);
        const bool isWhole = completionCount() == 1 && currentCompletion() == typed;
        typed.isEmpty() || isWhole ? popup()->hide() : complete();
    }

protected:
    /// Enter takes the name, and must not also begin a line or accept the dialog.
    bool eventFilter(QObject* watched, QEvent* event) override {
        const int key =
            event->type() == QEvent::KeyPress ? static_cast<QKeyEvent*>(event)->key() : 0;
        if ((key != Qt::Key_Return && key != Qt::Key_Enter) || watched != popup() ||
            !popup()->currentIndex().isValid())
            return QCompleter::eventFilter(watched, event);
        const QString name = popup()->currentIndex().data().toString();
        popup()->hide();
        emit activated(name);
        return true;
    }

private:
    NameSource names_;
};

}  // namespace

void completeNames(QLineEdit& field, const NameSource& names, QChar separator) {
    auto* completer = new NameCompleter(field, names);
    const auto start = [&field, separator] {
        return separator.isNull() ? 0 : field.text().lastIndexOf(separator) + 1;
    };
    QObject::connect(&field, &QLineEdit::textEdited, completer,
                     [=](const QString& text) { completer->offer(text.mid(start()).trimmed()); });
    QObject::connect(
        completer, qOverload<const QString&>(&QCompleter::activated), &field,
        [&field, start](const QString& name) { field.setText(field.text().left(start()) + name); });
}

void completeNames(QPlainTextEdit& field, const NameSource& names) {
    auto* completer = new NameCompleter(field, names);
    QObject::connect(&field, &QPlainTextEdit::textChanged, completer, [&field, completer] {
        if (field.hasFocus()) completer->offer(field.textCursor().block().text().trimmed());
    });
    QObject::connect(completer, qOverload<const QString&>(&QCompleter::activated), &field,
                     [&field, completer](const QString& name) {
                         QTextCursor cursor = field.textCursor();
                         cursor.movePosition(QTextCursor::StartOfBlock);
                         cursor.movePosition(QTextCursor::EndOfBlock, QTextCursor::KeepAnchor);
                         cursor.insertText(name);
                         completer->popup()->hide();
                     });
}

}  // namespace onnxscope::ui
