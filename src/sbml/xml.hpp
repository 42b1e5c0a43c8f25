// A streaming XML parser that reads nothing but the text it is given, and the means to write XML.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace odewire::sbml {

struct XmlName {
    std::string_view local;
    std::string_view prefix;
    std::string_view uri;
};

struct XmlAttribute {
    XmlName name;
    std::string_view value; ///< With its ampersands still escaped.
};

struct StartTag {
    XmlName name;
    std::size_t line = 0; ///< Where the tag begins.
    std::vector<XmlAttribute> namespaces{};
    std::vector<XmlAttribute> attributes{};
};

/// Its arguments last only for the call. It may throw.
class XmlVisitor {
public:
    virtual ~XmlVisitor() = default;
    virtual void open(const StartTag& tag) = 0;
    virtual void close(const XmlName& name) = 0;
    /// Some of the text inside the open element.
    virtual void add_text(std::string_view text) = 0;
};

/// Throws ModelError if the UTF-8 text is malformed or has a DOCTYPE.
void parse_xml(std::string_view text, const std::string& origin, XmlVisitor& visitor);

std::string_view trimmed(std::string_view text);
/// The number that the whole text spells, if a double can hold it.
std::optional<double> xml_number(std::string_view text);

void append_name(std::string& out, const XmlName& name);
/// Writes the `special` characters as references.
void append_escaped(std::string& out, std::string_view text, std::string_view special);
/// Writes a space first.
void append_attribute(std::string& out, const XmlAttribute& attribute);

} // namespace odewire::sbml
