#include "ui/widgets/picture_reader.h"

#include <QBuffer>
#include <QImageReader>

#include "core/base/os/file.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/runtime/picture_decoder.h"

namespace onnxscope::ui {
namespace {

/// Qt would fill the rest with grey.
bool isCutJpeg(const QByteArray& bytes) {
    const auto byteAt = [&](qsizetype at) { return static_cast<std::uint8_t>(bytes[at]); };
    if (!bytes.startsWith("\xff\xd8")) return false;
    // A thumbnail among the segments before the scan has an end of its own.
    qsizetype at = 2;
    while (at + 4 < bytes.size() && byteAt(at) == 0xff && byteAt(at + 1) != 0xda &&
           byteAt(at + 1) != 0xff)
        at += 2 + byteAt(at + 2) * 256 + byteAt(at + 3);
    return bytes.indexOf("\xff\xd9", at) < 0;
}

DecodedPicture decodeWithQt(const Path& path,
                            const std::function<PictureSize(PictureSize)>& scaled) {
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
    if (image.isNull() || isCutJpeg(bytes.data()))
        throw Error(
            ErrorKind::BadOption,
            cat(quoteName(path), " cannot be read as a picture: ",
                image.isNull() ? printable(reader.errorString().toStdString()) : "it is cut short",
                "."),
            "Give a whole PNG, JPEG or BMP file of at most 250 million pixels.");
    const auto [width, height] = scaled({image.width(), image.height()});
    const bool isDeep = image.depth() > 32 || image.format() == QImage::Format_Grayscale16;
    image = image
                .convertToFormat(isDeep                    ? QImage::Format_RGBA64
                                 : image.hasAlphaChannel() ? QImage::Format_ARGB32
                                                           : QImage::Format_RGB32)
                .scaled(static_cast<int>(width), static_cast<int>(height), Qt::IgnoreAspectRatio,
                        Qt::SmoothTransformation)
                .convertToFormat(QImage::Format_RGBA64);
    if (image.isNull()) throw std::bad_alloc();
    const auto* first = reinterpret_cast<const std::uint16_t*>(image.constBits());
    return {{first, first + 4 * width * height}, isDeep};
}

}  // namespace

void readPicturesWithQt() {
    setPictureDecoder(decodeWithQt);
}

}  // namespace onnxscope::ui
