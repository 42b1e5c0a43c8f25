#include "document.hpp"

#include <fmt/format.h>

#include "api/page_module.hpp"
#include "files.hpp"
#include "session/encode.hpp"

namespace odewire::page {
namespace {

// The policy lets nothing come from, or go to, any other place than the page's own.
constexpr std::string_view frame = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="same-origin">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; form-action 'none'; script-src 'unsafe-inline' data: blob:; style-src 'unsafe-inline'; img-src data: blob:; connect-src 'self' data:">
<title>odewire</title>
<link rel="icon" href="data:,">
<style>
{style}</style>
<script type="importmap">{{"imports": {{{modules}}}}}</script>
<script type="module">import "{kind}";</script>
</head>
<body class="{kind}">
<noscript>This page draws its plots with JavaScript, which is turned off.</noscript>
{body}<script type="application/json" id="content">{content}</script>
<!-- plotly.js, compressed. Copyright Plotly, Inc., under the MIT licence. -->
<script type="application/gzip" id="plotly">{plotly}</script>
</body>
</html>
)";

/// Lets each script import another by its bare name, with no server and no bundler.
std::string import_map() {
    std::string entries;
    for (const auto& [name, text] : files) {
        if (name.ends_with(".js")) {
            entries += fmt::format(R"({}"{}": "data:text/javascript;base64,{}")",
                                   entries.empty() ? "" : ",\n", name.substr(0, name.rfind('.')),
                                   base64(text));
        }
    }
    return entries;
}

/// The same JSON without a "<", which alone could end the element that holds it.
std::string inert(std::string_view json) {
    std::string safe;
    for (const char& c : json) {
        safe += c == '<' ? "\\u003c" : std::string_view(&c, 1);
    }
    return safe;
}

} // namespace

std::string document(const std::string& kind, std::string_view json) {
    return fmt::format(frame, fmt::arg("style", files.at("page.css")),
                       fmt::arg("modules", import_map()), fmt::arg("kind", kind),
                       fmt::arg("body", files.at(kind + ".html")), fmt::arg("content", inert(json)),
                       fmt::arg("plotly", base64(files.at("plotly.gz"))));
}

} // namespace odewire::page

void odewire_write_report(const odewire::Report& report, std::string& html) {
    html = odewire::page::document("report", odewire::page::report_json(report));
}
