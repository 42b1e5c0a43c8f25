// A diagram in the DOT language.
#include <set>

#include <fmt/format.h>

#include "show/views.hpp"

namespace odewire::show {
namespace {

using model::Diagram;

std::string escaped(std::string_view text) {
    std::string result;
    for (const char c : text) {
        result += c == '"' || c == '\\'
                      ? std::string{'\\', c}
                      : std::string(1, static_cast<unsigned char>(c) < ' ' ? ' ' : c);
    }
    return result;
}

class DotWriter {
public:
    explicit DotWriter(const Diagram& diagram)
        : diagram_(diagram), children_(diagram.parts.size()) {
        for (std::size_t k = 1; k < diagram.parts.size(); ++k) {
            children_[diagram.parts[k].parent].push_back(k);
        }
    }

    std::string write() {
        text_ = "graph {\n  rankdir=LR\n  node [shape=box, style=rounded, fontname=Helvetica]\n"
                "  edge [fontname=Helvetica, fontsize=10, minlen=2, labeldistance=1.8]\n";
        for (const std::size_t k : children_[0]) {
            add_part(k, "  ");
        }
        for (std::size_t k = 0; k < diagram_.connections.size(); ++k) {
            const std::vector<Diagram::End>& ends = diagram_.connections[k];
            if (ends.size() == 2) {
                add_edge(ends[0], ends[1], "penwidth=2");
                continue;
            }
            text_ += fmt::format("  junction{} [shape=point, width=0.1]\n", k);
            for (const Diagram::End& end : ends) {
                const std::string node = node_of(end);
                text_ += fmt::format("  {} -- junction{} [taillabel=\"{}\", penwidth=2]\n", node, k,
                                     label_of(end));
            }
        }
        for (const Diagram::Binding& binding : diagram_.bindings) {
            add_edge(binding.from, binding.to, binding.is_shared ? "style=dashed" : "dir=forward");
        }
        return text_ + "}\n";
    }

private:
    void add_part(std::size_t k, const std::string& indent) {
        const Diagram::Part& part = diagram_.parts[k];
        const bool has_parts = !children_[k].empty();
        text_ += has_parts ? fmt::format("{}subgraph cluster{} {{\n", indent, k) : "";
        const std::string inner = indent + (has_parts ? "  " : "");
        text_ += fmt::format("{0}\"{1}\" [label=\"{1}\\n{2}\"]\n", inner, escaped(part.name),
                             escaped(part.component));
        for (const std::size_t child : children_[k]) {
            add_part(child, inner);
        }
        text_ += has_parts ? indent + "}\n" : "";
    }

    /// A name of the top level is a node of its own.
    std::string node_of(const Diagram::End& end) {
        std::string node =
            '"' + escaped(end.part > 0 ? diagram_.parts[end.part].name : end.name) + '"';
        if (end.part == 0 && names_.insert(node).second) {
            text_ += fmt::format("  {} [shape=ellipse]\n", node);
        }
        return node;
    }

    static std::string label_of(const Diagram::End& end) {
        return end.part > 0 ? escaped(end.name) : "";
    }

    void add_edge(const Diagram::End& from, const Diagram::End& to, std::string_view style) {
        const std::string tail = node_of(from);
        const std::string head = node_of(to);
        text_ += fmt::format("  {} -- {} [taillabel=\"{}\", headlabel=\"{}\", {}]\n", tail, head,
                             label_of(from), label_of(to), style);
    }

    const Diagram& diagram_;
    std::vector<std::vector<std::size_t>> children_;
    std::set<std::string> names_;
    std::string text_;
};

} // namespace

std::string as_graphviz(const model::Diagram& diagram) {
    return DotWriter(diagram).write();
}

} // namespace odewire::show
