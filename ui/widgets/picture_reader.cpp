#include "ui/widgets/picture_reader.h"

#include <QBuffer>
#include <QImageReader>

#include "core/base/os/file.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/runtime/picture_decoder.h"

namespace onnxscope::ui {
namespace {

std::string decodeWithQt(const Path& path, const std::function<PictureSize(PictureSize)>& scaled) {
    constexpr int kMostMebibytes = 1024;
    const File file = File::openForReading(path);
    // By its content, since a download often has the wrong extension.
    QBuffer bytes;
    bytes.setData(QByteArray::fromStdString(
        file.read(0, std::min(file.status().version.size, kMostMebibytes * kMiB))));
    QImageReader::setAllocationLimit(kMostMebibytes);
    QImageReader reader(&bytes);
    reader.setAutoTransform(true);
    QImage image = reader.read();
    if (image.isNull())
        throw Error(ErrorKind::BadOption,
                    cat(quoteName(path), " cannot be read as a picture: ",
                        printable(reader.errorString().toStdString()), "."),
                    "Give a whole PNG, JPEG or BMP file of at most 250 million pixels.");
    const auto [width, height] = scaled({image.width(), image.height()});
    image =
        image
            .convertToFormat(image.hasAlphaChannel() ? QImage::Format_ARGB32 : QImage::Format_RGB32)
            .scaled(static_cast<int>(width), static_cast<int>(height), Qt::IgnoreAspectRatio,
                    Qt::SmoothTransformation)
            .convertToFormat(QImage::Format_RGBA8888);
    if (image.isNull()) throw std::bad_alloc();
    return {reinterpret_cast<const char*>(image.constBits()),
            static_cast<std::size_t>(image.sizeInBytes())};
}

}  // namespace

void readPicturesWithQt() {
    setPictureDecoder(decodeWithQt);
}

}  // namespace onnxscope::ui
