#pragma once

#include <cstdint>
#include <string>

namespace onnxscope {

/// The fields of TensorProto that hold elements, by their numbers on the wire.
enum class DataField : std::uint8_t {
    None = 0,
    Floats = 4,
    Int32s = 5,
    Strings = 6,
    Int64s = 7,
    Raw = 9,
    Doubles = 10,
    Uint64s = 11,
};

/// A TensorProto.DataType. Numbers from a later ONNX are kept as they are.
struct ElementType {
    std::int32_t code = 0;

    /// "float32", or "type 99".
    std::string name() const;
    /// 0 for strings and unknown types.
    unsigned bits() const;
    /// Where the elements go when they are not raw bytes.
    DataField typedField() const;
    /// The raw bytes that one entry of the typed field stands for; 0 if not a whole number.
    unsigned bytesPerEntry() const;
    bool isIndex() const { return code == kInt32 || code == kInt64; }
    bool isString() const { return code == kString; }
    bool isComplex() const { return code == kComplex64 || code == kComplex128; }
    /// Also bool.
    bool isInteger() const;

    enum : std::int32_t {
        kFloat32 = 1,
        kUint8,
        kInt8,
        kUint16,
        kInt16,
        kInt32,
        kInt64,
        kString,
        kBool,
        kFloat16,
        kFloat64,
        kUint32,
        kUint64,
        kComplex64,
        kComplex128,
        kBfloat16,
        kFloat8E4M3Fn,
        kFloat8E4M3Fnuz,
        kFloat8E5M2,
        kFloat8E5M2Fnuz,
        kUint4,
        kInt4,
        kFloat4E2M1,
        kFloat8E8M0,
        kUint2,
        kInt2,
        kFloat6E2M3,
        kFloat6E3M2,
    };
};

/// Whether an entry of an integer field survives being cut to `bytes`, signed or not.
bool entryFits(std::int64_t entry, unsigned bytes);

}  // namespace onnxscope
