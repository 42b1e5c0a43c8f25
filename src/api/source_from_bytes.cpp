#include "api/source_from_bytes.hpp"

#include <fmt/format.h>

#include "odewire/error.hpp"
#include "platform/process.hpp"

namespace odewire::api {

namespace {

using SbmlReader = decltype(&odewire_read_sbml);

/// Gzip, or markup in UTF-8 or UTF-16. No model in the language starts like either.
bool is_sbml(std::string_view bytes) {
    using namespace std::string_view_literals;
    const std::size_t first = bytes.find_first_not_of(" \t\r\n\0\xEF\xBB\xBF\xFE\xFF"sv);
    return bytes.starts_with("\x1F\x8B") ||
           (first != std::string_view::npos && bytes[first] == '<');
}

/// Loading libSBML takes longer than a small model's whole run, so only SBML pays for it.
SbmlReader open_sbml_module() {
#if defined(ODEWIRE_WITHOUT_SBML)
    throw SystemError("this odewire was built without libSBML, and so cannot read SBML; where one "
                      "has it, `odewire show` writes the model as text that this one can run");
#else
    std::string error;
    void* reader = platform::load_from_module("odewire_sbml", "odewire_read_sbml", error);
    if (reader == nullptr) {
        throw SystemError(fmt::format("cannot open odewire's SBML module: {}", error));
    }
    return reinterpret_cast<SbmlReader>(reader);
#endif
}

} // namespace

std::shared_ptr<const model::Source> source_from_bytes(std::string_view bytes,
                                                       const std::string& origin,
                                                       const language::FileReader& read) {
    if (!is_sbml(bytes)) {
        return model::source_from_syntax(
            std::make_shared<const language::Body>(language::load(bytes, origin, read)), read);
    }
    static const SbmlReader read_sbml = open_sbml_module();
    std::shared_ptr<const model::Source> source;
    read_sbml(bytes, origin, read, source);
    return source;
}

} // namespace odewire::api
