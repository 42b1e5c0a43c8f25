#include "sbml/xml.hpp"

#include <algorithm>
#include <exception>
#include <memory>
#include <new>

#include <fmt/format.h>
#include <libxml/parser.h>

#include "platform/numbers.hpp"
#include "sbml/fail.hpp"

namespace odewire::sbml {

namespace {

using XmlText = const xmlChar*;

bool is_xml_space(char c) {
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

std::string_view view(XmlText text) {
    return text != nullptr ? reinterpret_cast<const char*>(text) : "";
}

std::string_view view(XmlText first, XmlText last) {
    return {reinterpret_cast<const char*>(first), static_cast<std::size_t>(last - first)};
}

struct Parse {
    const std::string& origin;
    XmlVisitor& visitor;
    std::size_t lines_skipped = 0;
    xmlParserCtxtPtr parser = nullptr;
    std::exception_ptr failure{};
    StartTag tag{}; ///< Reused, to spare allocations.
    std::size_t depth = 0;
    bool complete = false; ///< The outermost element has ended.

    std::size_t line() const { return lines_skipped + parser->input->line; }

    /// The parser is at a tag's end when it reports it. No attribute holds a bare '<'.
    std::size_t first_line_of_tag() const {
        const std::string_view read = view(parser->input->base, parser->input->cur);
        return line() - std::ranges::count(read.substr(read.rfind('<') + 1), '\n');
    }
};

/// Runs a step for libxml2, which is C and cannot be unwound.
template <class Step> void guarded(void* context, Step step) {
    Parse& parse = *static_cast<Parse*>(context);
    try {
        if (!parse.failure) {
            step(parse);
        }
    } catch (...) {
        parse.failure = std::current_exception();
        xmlStopParser(parse.parser);
    }
}

void on_doctype(void* context, XmlText /*name*/, XmlText /*public_id*/, XmlText /*system_id*/) {
    guarded(context, [](const Parse& parse) {
        fail(parse.origin, parse.line(),
             "SBML has no DOCTYPE, and its entities are never read; remove it");
    });
}

void on_open(void* context, XmlText local, XmlText prefix, XmlText uri, int namespace_count,
             XmlText* namespaces, int attribute_count, int /*defaulted*/, XmlText* attributes) {
    guarded(context, [&](Parse& parse) {
        StartTag& tag = parse.tag;
        tag.name = {view(local), view(prefix), view(uri)};
        tag.line = parse.first_line_of_tag();
        tag.namespaces.clear();
        tag.attributes.clear();
        for (XmlText* n = namespaces; n != namespaces + 2 * namespace_count; n += 2) {
            const XmlName name =
                n[0] != nullptr ? XmlName{view(n[0]), "xmlns", {}} : XmlName{"xmlns", {}, {}};
            tag.namespaces.push_back({name, view(n[1])});
        }
        for (XmlText* a = attributes; a != attributes + 5 * attribute_count; a += 5) {
            tag.attributes.push_back({{view(a[0]), view(a[1]), view(a[2])}, view(a[3], a[4])});
        }
        ++parse.depth;
        parse.visitor.open(tag);
    });
}

void on_close(void* context, XmlText local, XmlText prefix, XmlText uri) {
    guarded(context, [&](Parse& parse) {
        parse.complete = --parse.depth == 0;
        parse.visitor.close({view(local), view(prefix), view(uri)});
    });
}

void on_text(void* context, XmlText text, int size) {
    guarded(context, [&](const Parse& parse) { parse.visitor.add_text(view(text, text + size)); });
}

void report(const Parse& parse, const xmlError& error) {
    // Undeclared prefixes are common in annotations; elsewhere, libSBML objects to them.
    if (error.level != XML_ERR_FATAL) {
        return;
    }
    std::string_view message = error.message != nullptr ? error.message : "";
    // Which of these a file that is cut short gives depends on libxml2's version.
    if (!parse.complete &&
        (error.code == XML_ERR_DOCUMENT_END || error.code == XML_ERR_TAG_NOT_FINISHED)) {
        message = "the file ends too soon; is it cut short?";
    }
    fail(parse.origin, parse.line(),
         fmt::format("malformed XML: {}", message.substr(0, message.find('\n'))));
}

} // namespace

void parse_xml(std::string_view text, const std::string& origin, XmlVisitor& visitor) {
    Parse parse{origin, visitor};
    // XML forbids space before its declaration, but pasted text often has some.
    const std::string_view space(text.begin(),
                                 std::find_if_not(text.begin(), text.end(), is_xml_space));
    parse.lines_skipped = std::count(space.begin(), space.end(), '\n');
    text.remove_prefix(space.size());

    xmlSAXHandler handler{};
    handler.initialized = XML_SAX2_MAGIC;
    handler.internalSubset = on_doctype;
    handler.startElementNs = on_open;
    handler.endElementNs = on_close;
    handler.characters = on_text;
    handler.cdataBlock = on_text;
    handler.serror = [](void* context, auto* error) {
        guarded(context, [&](const Parse& failed) { report(failed, *error); });
    };
    const std::unique_ptr<xmlParserCtxt, void (*)(xmlParserCtxtPtr)> parser(
        xmlCreatePushParserCtxt(&handler, &parse, nullptr, 0, nullptr), xmlFreeParserCtxt);
    if (!parser) {
        throw std::bad_alloc();
    }
    parse.parser = parser.get();
    xmlCtxtUseOptions(parse.parser, XML_PARSE_NONET | XML_PARSE_IGNORE_ENC);
    do {
        const std::string_view chunk = text.substr(0, 1U << 16U);
        text.remove_prefix(chunk.size());
        xmlParseChunk(parse.parser, chunk.data(), static_cast<int>(chunk.size()), text.empty());
    } while (!text.empty() && !parse.failure);
    if (parse.failure) {
        std::rethrow_exception(parse.failure);
    }
}

std::string_view trimmed(std::string_view text) {
    text = {std::find_if_not(text.begin(), text.end(), is_xml_space), text.end()};
    return {text.begin(), std::find_if_not(text.rbegin(), text.rend(), is_xml_space).base()};
}

std::optional<double> xml_number(std::string_view text) {
    text = trimmed(text);
    text.remove_prefix(text.starts_with('+') ? 1 : 0);
    double number = 0;
    const auto [end, error] = platform::from_chars(text.data(), text.data() + text.size(), number);
    const bool whole = error == std::errc() && end == text.data() + text.size();
    return whole ? std::optional(number) : std::nullopt;
}

void append_name(std::string& out, const XmlName& name) {
    if (!name.prefix.empty()) {
        out.append(name.prefix) += ':';
    }
    out += name.local;
}

void append_escaped(std::string& out, std::string_view text, std::string_view special) {
    // Every special character comes before the letters.
    const auto is_special = [&](char c) {
        return c < 'A' && special.find(c) != std::string_view::npos;
    };
    while (!text.empty()) {
        const std::string_view plain(text.begin(),
                                     std::find_if(text.begin(), text.end(), is_special));
        out += plain;
        text.remove_prefix(plain.size());
        if (!text.empty()) {
            out += fmt::format("&#{};", static_cast<int>(text.front()));
            text.remove_prefix(1);
        }
    }
}

void append_attribute(std::string& out, const XmlAttribute& attribute) {
    out += ' ';
    append_name(out, attribute.name);
    out += "=\"";
    append_escaped(out, attribute.value, "<\"\r\n");
    out += '"';
}

} // namespace odewire::sbml
