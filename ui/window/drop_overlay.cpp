#include "ui/window/drop_overlay.h"

#include <utility>

#include <QDropEvent>
#include <QMimeData>
#include <QPainter>
#include <QUrl>

#include "ui/theme/theme.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {
namespace {

std::vector<Path> localFilesOf(const QDropEvent& event) {
    std::vector<Path> files;
    for (const QUrl& url : event.mimeData()->urls()) {
        if (url.isLocalFile()) files.push_back(toPath(url.toLocalFile()));
    }
    return files;
}

}  // namespace

DropOverlay::DropOverlay(QWidget* parent, std::function<bool(const std::vector<Path>&)> areInputs)
    : QWidget(parent), areInputs_(std::move(areInputs)) {
    setAttribute(Qt::WA_TransparentForMouseEvents);
    hide();
    parent->setAcceptDrops(true);
    parent->installEventFilter(this);
}

QRect DropOverlay::rectOf(DropTarget target) const {
    // The middle of the window opens, since that is where a casual drop lands.
    const int divide = height() * 56 / 100;
    const int half = width() / 2;
    const int open = files_.size() == 2 ? width() * 2 / 3 : width();
    if (target == DropTarget::Open) return {0, 0, open, divide};
    if (target == DropTarget::Compare) return {open, 0, width() - open, divide};
    return {target == DropTarget::Split ? 0 : half, divide, width() - half, height() - divide};
}

DropTarget DropOverlay::targetAt(QPoint point) const {
    for (const DropTarget target : {DropTarget::Split, DropTarget::Merge, DropTarget::Compare}) {
        if (rectOf(target).contains(point)) return target;
    }
    return DropTarget::Open;
}

bool DropOverlay::eventFilter(QObject*, QEvent* event) {
    const QEvent::Type type = event->type();
    if (type == QEvent::DragLeave || type == QEvent::Drop) hide();
    if (type != QEvent::DragEnter && type != QEvent::DragMove && type != QEvent::Drop) return false;

    auto* drag = static_cast<QDropEvent*>(event);
    // Read once, since each reading is a round trip to the program that is dragging.
    if (type == QEvent::DragEnter) files_ = localFilesOf(*drag);
    if (files_.empty()) return false;
    if (type == QEvent::DragEnter) hasInputs_ = areInputs_(files_);
    // Never a move, after which a file manager would delete the source.
    drag->setDropAction(Qt::CopyAction);
    if (drag->dropAction() == Qt::MoveAction) return false;
    drag->accept();

    setGeometry(parentWidget()->rect());
    hovered_ = targetAt(drag->position().toPoint());
    setVisible(type != QEvent::Drop);
    raise();
    update();
    if (type != QEvent::Drop) return true;
    const std::vector<Path> files = std::exchange(files_, {});
    hasInputs_ ? emit inputsDropped(files, mapToGlobal(drag->position().toPoint()))
               : emit dropped(hovered_, files);
    return true;
}

void DropOverlay::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    if (hasInputs_) return paintFrame(painter);
    painter.fillRect(rect(), theme().window);
    paintTarget(painter, DropTarget::Open, "open", tr("Open"),
                tr("See the graph and the size of every weight"));
    paintTarget(painter, DropTarget::Split, "split", tr("Split weights into external data"),
                tr("A small model file and a data file, with no 2 GiB limit"));
    paintTarget(painter, DropTarget::Merge, "merge", tr("Merge into one file"),
                tr("The model and its external data together"));
    if (files_.size() == 2)
        paintTarget(painter, DropTarget::Compare, "diff", tr("Compare"),
                    tr("See what changed between the two"));
}

void DropOverlay::paintFrame(QPainter& painter) const {
    const QString text = tr("Drop it on an input, or anywhere, to run the model");
    QRect tag({}, fontMetrics().size(0, text) + QSize(kSpaceXL, kSpaceL));
    tag.moveCenter({rect().center().x(), tag.height() / 2});
    painter.setPen(QPen(theme().fill, 2 * 3));
    painter.drawRect(rect());
    painter.setBrush(theme().fill);
    painter.drawRoundedRect(tag, kSpaceS, kSpaceS);
    painter.setPen(Qt::white);
    painter.drawText(tag, Qt::AlignCenter, text);
}

void DropOverlay::paintTarget(QPainter& painter, DropTarget target, const char* iconName,
                              const QString& title, const QString& detail) const {
    const bool isHovered = target == hovered_;
    const QRect area = rectOf(target).adjusted(kSpaceM, kSpaceM, -kSpaceM, -kSpaceM) &
                       rect().adjusted(2 * kSpaceM, 2 * kSpaceM, -2 * kSpaceM, -2 * kSpaceM);
    painter.setPen(QPen(isHovered ? theme().accent : theme().control, 2,
                        isHovered ? Qt::SolidLine : Qt::DashLine));
    painter.setBrush(isHovered ? theme().selection : theme().surface);
    painter.drawRoundedRect(area, kSpaceL, kSpaceL);

    const QPoint centre = area.center();
    icon(iconName, isHovered ? &Theme::accent : &Theme::muted)
        .paint(&painter, {centre - QPoint(24, 60), QSize(48, 48)});
    QFont large = font();
    large.setPixelSize(20);
    large.setWeight(QFont::DemiBold);
    painter.setFont(large);
    painter.setPen(theme().text);
    painter.drawText(QRect(area.left(), centre.y(), area.width(), 32), Qt::AlignCenter, title);
    painter.setFont(font());
    painter.setPen(theme().muted);
    painter.drawText(QRect(area.left(), centre.y() + 32, area.width(), 24), Qt::AlignCenter,
                     detail);
}

}  // namespace onnxscope::ui
