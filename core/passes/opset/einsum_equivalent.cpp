// Einsum as Transposes, sums and MatMuls, for opsets before 12.

#include "core/ops/einsum.h"
#include "core/passes/opset/revisions.h"

namespace onnxscope {

namespace {

/// A value with a letter for each axis.
struct Term {
    Value value;
    std::string letters;

    bool has(char letter) const { return letters.find(letter) != std::string::npos; }
    Numbers axesOf(std::string_view wanted) const {
        Numbers axes;
        for (const char letter : wanted)
            axes.push_back(static_cast<std::int64_t>(letters.find(letter)));
        return axes;
    }
};

/// Takes the diagonal for a letter that is repeated, and sums over those that are not needed.
Term reduced(NodeWriter& w, Term term, const std::string& needed) {
    for (auto axis = std::ssize(term.letters) - 1; axis >= 0; --axis) {
        const auto first = static_cast<std::int64_t>(term.letters.find(term.letters[axis]));
        if (first == axis && needed.find(term.letters[axis]) != std::string::npos) continue;
        if (first != axis) {
            const auto along = [&](std::int64_t which) {
                Numbers others = firstNumbers(std::ssize(term.letters));
                others.erase(others.begin() + which);
                return w.unsqueeze(w.positions(term.value, which), others);
            };
            term.value = w.op("Where", {w.op("Equal", {along(first), along(axis)}), term.value,
                                        w.like(term.value, 0)});
        }
        term.value =
            w.op("ReduceSum", {term.value, w.list({axis})}, {integerAttribute("keepdims", 0)});
        term.letters.erase(axis, 1);
    }
    return term;
}

/// With the axes of `shared`, and then one for each of the two groups.
Value asMatrices(NodeWriter& w, const Term& term, const std::string& shared,
                 const std::string& rows, const std::string& columns) {
    const Value ordered = w.transpose(term.value, term.axesOf(shared + rows + columns));
    if (rows.size() == 1 && columns.size() == 1) return ordered;
    std::vector<ValueId> sizes;
    if (!shared.empty()) sizes.push_back(w.sizes(term.value, term.axesOf(shared)));
    for (const std::string& group : {rows, columns}) {
        Value product = w.list({1});
        for (const std::int64_t axis : term.axesOf(group))
            product = w.op("Mul", {product, w.sizes(term.value, {axis})});
        sizes.push_back(product);
    }
    const Value target = w.concat(sizes);
    return w.op("Reshape", {ordered, w.folded(target)});
}

Term contracted(NodeWriter& w, const Term& a, const Term& b, const std::string& needed) {
    std::string shared, summed, left, right;
    for (const char letter : a.letters)
        (!b.has(letter)                             ? left
         : needed.find(letter) != std::string::npos ? shared
                                                    : summed) += letter;
    std::ranges::copy_if(b.letters, std::back_inserter(right),
                         [&](char letter) { return !a.has(letter); });
    Value product = w.op("MatMul", {asMatrices(w, a, shared, left, summed),
                                    asMatrices(w, b, shared, summed, right)});
    if (left.size() != 1 || right.size() != 1) {
        const Value target =
            w.concat({w.sizes(product, firstNumbers(std::ssize(shared))),
                      w.sizes(a.value, a.axesOf(left)), w.sizes(b.value, b.axesOf(right))});
        product = w.op("Reshape", {product, w.folded(target)});
    }
    return {product, shared + left + right};
}

}  // namespace

void spellEinsum(NodeWriter& writer, Node node) {
    for (const Value input : node.inputs()) writer.rank(input);
    const auto parsed = writer.shapes().termsOf(node);
    if (!parsed) writer.refuse("its equation does not fit its inputs");
    std::vector<Term> terms;
    for (int i = 0; const std::string& letters : parsed->inputs)
        terms.push_back({node.input(i++), letters});
    const std::string& wanted = parsed->output;
    Term result;
    for (std::size_t i = 0; i < terms.size(); ++i) {
        std::string later = wanted;
        for (const Term& term : std::span(terms).subspan(i + 1)) later += term.letters;
        const Term own = reduced(writer, terms[i], later + result.letters);
        result = i == 0 ? own : contracted(writer, result, own, later);
    }
    writer.replace(node, {writer.transpose(result.value, result.axesOf(wanted))});
}

}  // namespace onnxscope
