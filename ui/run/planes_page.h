#pragma once

#include "ui/run/reading_page.h"

class QComboBox;
class QSpinBox;

namespace onnxscope::ui {

class TileView;
struct TileImage;

/// A picture, segments, feature maps or attention heads.
class PlanesPage : public ReadingPage {
    Q_OBJECT

public:
    PlanesPage(Reading reading, const QString& title);

protected:
    void read() override;
    void clear() override;

private:
    PlanesPage(Reading reading, TileView* view);

    bool isGrid() const {
        return reading_ == Reading::FeatureMaps || reading_ == Reading::AttentionHeads;
    }
    QString captionFor(const std::vector<TileImage>& images) const;

    Reading reading_;
    TileView* view_;
    QSpinBox* first_;
    QComboBox* count_;
};

}  // namespace onnxscope::ui
