#include "api/source_from_bytes.hpp"

#include <dlfcn.h>

#include <fmt/format.h>

#include "odewire/error.hpp"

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

/// Loading libSBML takes longer than a small model's whole run, so only SBML pays for
/// it. The module lies beside this library wherever that is, and stays open.
SbmlReader open_sbml_module() {
    Dl_info self{};
    dladdr(reinterpret_cast<void*>(&open_sbml_module), &self);
    const std::string library = self.dli_fname != nullptr ? self.dli_fname : "";
    const std::string path = library.substr(0, library.rfind('/') + 1) + "libodewire_sbml.so";

    void* module = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
    void* reader = module != nullptr ? dlsym(module, "odewire_read_sbml") : nullptr;
    if (reader == nullptr) {
        throw SystemError(fmt::format("cannot open odewire's SBML module: {}", dlerror()));
    }
    return reinterpret_cast<SbmlReader>(reader);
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
