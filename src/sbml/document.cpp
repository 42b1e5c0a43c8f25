#include "sbml/document.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <sstream>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <libxml/globals.h>
#include <libxml/uri.h>
#include <libxml/xmlmemory.h>
#include <md5.h>
#include <sbml/Model.h>
#include <sbml/SBMLReader.h>
#include <sbml/conversion/ConversionProperties.h>
#include <sbml/extension/SBMLExtensionRegistry.h>
#include <sbml/packages/comp/extension/CompModelPlugin.h>
#include <sbml/packages/comp/extension/CompSBMLDocumentPlugin.h>
#include <sbml/packages/comp/util/SBMLResolver.h>
#include <sbml/packages/comp/util/SBMLResolverRegistry.h>
#include <sbml/packages/comp/util/SBMLUri.h>
#include <sbml/packages/comp/validator/CompSBMLError.h>

#include "io/cell.hpp"
#include "odewire/error.hpp"
#include "platform/paths.hpp"
#include "sbml/fail.hpp"
#include "sbml/screen.hpp"
#include "sbml/submodels.hpp"

namespace odewire::sbml {

namespace {

constexpr std::size_t deepest_submodel = 32;
constexpr std::size_t most_submodels = 2000;

/// Breaches of the specification that leave a model's meaning in no doubt.
bool is_harmless(unsigned code) {
    constexpr std::array<unsigned, 9> harmless{
        EmptyListElement,           EmptyListInReaction,      EmptyListInKineticLaw,
        IncorrectOrderInModel,      IncorrectOrderInReaction, IncorrectOrderInEvent,
        IncorrectOrderInKineticLaw, InvalidUnitIdSyntax,      NoReactantsOrProducts};
    return std::find(harmless.begin(), harmless.end(), code) != harmless.end();
}

/// libSBML's message quotes the general rule, then a reference, then what this file does.
std::string describe(const SBMLError& error) {
    const std::string& message = error.getMessage();
    const std::size_t reference = message.find("\nReference:");
    const std::size_t detail =
        reference == std::string::npos ? reference : message.find('\n', reference + 1);
    const bool has_detail = message.find_first_not_of(" \n", detail) != std::string::npos;
    std::istringstream words(has_detail ? message.substr(detail) : message.substr(0, reference));
    std::string text = "invalid SBML:";
    for (std::string word; words >> word;) {
        text += ' ' + word;
    }
    return text;
}

void refuse_errors(const SBMLDocument& document, const std::string& origin) {
    for (unsigned i = 0; i < document.getNumErrors(); ++i) {
        const SBMLError& error = *document.getError(i);
        const bool is_heading = // It only announces the next.
            error.getErrorId() == CompModelFlatteningFailed && i + 1 < document.getNumErrors();
        if ((error.isError() || error.isFatal()) && !is_harmless(error.getErrorId()) &&
            !is_heading) {
            fail(origin, error.getLine(), describe(error));
        }
    }
}

/// While it is on, a package for drawing gives every element of a Level 2 model a plug-in.
class PackagePause {
public:
    explicit PackagePause(std::string package) : package_(std::move(package)) {
        SBMLExtensionRegistry::disablePackage(package_);
    }
    PackagePause(const PackagePause&) = delete;
    PackagePause& operator=(const PackagePause&) = delete;
    ~PackagePause() {
        if (was_enabled_) {
            SBMLExtensionRegistry::enablePackage(package_);
        }
    }

private:
    std::string package_;
    bool was_enabled_ = SBMLExtensionRegistry::isPackageEnabled(package_);
};

std::unique_ptr<SBMLDocument> parse_document(std::string_view bytes, const std::string& origin) {
    std::unique_ptr<SBMLDocument> document(SBMLReader().readSBMLFromString(screen(bytes, origin)));
    refuse_errors(*document, origin);
    return document;
}

CompSBMLDocumentPlugin* comp_of(SBMLDocument& document) {
    return dynamic_cast<CompSBMLDocumentPlugin*>(document.getPlugin("comp"));
}

std::string md5_of(std::string_view bytes) {
    std::array<char, MD5_DIGEST_STRING_LENGTH> digits{};
    return MD5Data(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size(),
                   digits.data());
}

/// The documents that a composed model draws on. They are read here, as carefully as the first,
/// and renamed to addresses that only `Lender` answers, so libSBML itself opens nothing.
class Shelf {
public:
    struct File {
        SBMLDocument* document;
        std::string path;
        std::string md5{};
    };

    Shelf(const language::FileReader& read, std::vector<std::string>& warnings)
        : read_(read), warnings_(warnings) {}

    /// Reads all that the model needs, and checks that flattening it will end.
    void visit(const File& file, Model& model, std::size_t depth) {
        if (std::none_of(models_.begin(), models_.end(),
                         [&](const auto& seen) { return seen.first == &model; })) {
            models_.emplace_back(&model, file.path);
        }
        const auto* comp = dynamic_cast<const CompModelPlugin*>(model.getPlugin("comp"));
        for (unsigned i = 0; comp != nullptr && i < comp->getNumSubmodels(); ++i) {
            const Submodel& submodel = *comp->getSubmodel(i);
            if (++submodels_ > most_submodels) {
                fail(file.path, submodel.getLine(),
                     fmt::format("the model has more than {} submodels", most_submodels));
            }
            rescales_time_ = rescales_time_ || submodel.isSetTimeConversionFactor();
            follow(file, submodel.getModelRef(), submodel, depth + 1);
        }
    }

    /// Those that were visited, each with its file's path.
    const auto& models() const { return models_; }
    bool rescales_time() const { return rescales_time_; }

    /// A message of libSBML's, with paths in place of addresses.
    std::string with_paths(std::string message) const {
        for (auto file = files_.rbegin(); file != files_.rend(); ++file) { // "/10" before "/1".
            const auto& [address, found] = *file;
            for (auto at = message.find(address); at != std::string::npos;
                 at = message.find(address, at + found.path.size())) {
                message.replace(at, address.size(), found.path);
            }
        }
        return message;
    }

    const SBMLDocument* find(const std::string& address) const {
        const auto found = files_.find(address);
        return found != files_.end() ? found->second.document : nullptr;
    }

private:
    void follow(const File& file, const std::string& id, const SBase& from, std::size_t depth) {
        if (depth > deepest_submodel) {
            fail(file.path, from.getLine(),
                 fmt::format("the model '{}' contains itself, or submodels nest more than {} deep",
                             id, deepest_submodel));
        }
        Model* main = file.document->getModel();
        CompSBMLDocumentPlugin* comp = comp_of(*file.document);
        if (main != nullptr && (id.empty() || id == main->getId())) {
            visit(file, *main, depth);
        } else if (Model* model = comp != nullptr ? comp->getModelDefinition(id) : nullptr) {
            visit(file, *model, depth);
        } else if (auto* link = comp != nullptr ? comp->getExternalModelDefinition(id) : nullptr) {
            follow(fetch(*link, file.path), link->getModelRef(), *link, depth + 1);
        } else {
            fail(file.path, 0, fmt::format("there is no model '{}' for a submodel to use", id));
        }
    }

    static std::string locate(const ExternalModelDefinition& link, const std::string& origin) {
        std::string source = link.getSource();
        if (source.starts_with("file:")) {
            source.erase(0, source.starts_with("file:///") ? 7 : 5);
        }
        if (source.starts_with("//") || source.find(':') < source.find('/')) {
            fail(origin, link.getLine(),
                 fmt::format("the external model '{}' is not a local file, and nothing is "
                             "downloaded; save it beside this one and name it by its path",
                             link.getSource()));
        }
        const std::unique_ptr<char, xmlFreeFunc> plain(
            xmlURIUnescapeString(source.c_str(), 0, nullptr), xmlFree);
        return platform::normal_path(platform::path_beside(origin, plain ? plain.get() : ""));
    }

    /// A device or a pipe might never end, so it is not read.
    std::string bytes_at(const std::string& path, const SBase& link,
                         const std::string& origin) const {
        if (platform::entry_at(path) == platform::Entry::stream) {
            fail(origin, link.getLine(), fmt::format("cannot find the external model '{}'", path));
        }
        try {
            return read_(path);
        } catch (const ModelError& error) {
            fail(origin, link.getLine(),
                 fmt::format("cannot find the external model '{}': {}", path, error.what()));
        }
    }

    void check(const ExternalModelDefinition& link, const File& file, const std::string& origin) {
        const SBMLDocument& found = *file.document;
        if (found.getLevel() != link.getLevel() || found.getVersion() != link.getVersion()) {
            fail(
                origin, link.getLine(),
                fmt::format("the external model '{}' is SBML Level {} Version {}, but this file is "
                            "Level {} Version {}; convert one of them",
                            file.path, found.getLevel(), found.getVersion(), link.getLevel(),
                            link.getVersion()));
        }
        if (link.isSetMd5() && io::lower_case(link.getMd5()) != file.md5) {
            warnings_.push_back(
                fmt::format("{}:{}: the external model '{}' has changed since it was "
                            "linked: its md5 is {}, not {}",
                            origin, link.getLine(), file.path, file.md5, link.getMd5()));
        }
    }

    const File& fetch(ExternalModelDefinition& link, const std::string& origin) {
        if (!files_.contains(link.getSource())) {
            const std::string path = locate(link, origin);
            const auto [entry, is_new] =
                addresses_.try_emplace(path, fmt::format("odewire://shelf/{}", files_.size()));
            if (is_new) {
                const std::string bytes = bytes_at(path, link, origin);
                documents_.push_back(parse_document(bytes, path));
                files_.emplace(entry->second, File{documents_.back().get(), path, md5_of(bytes)});
            }
            check(link, files_.at(entry->second), origin);
            link.setSource(entry->second);
        }
        return files_.at(link.getSource());
    }

    const language::FileReader& read_;
    std::vector<std::string>& warnings_;
    std::vector<std::unique_ptr<SBMLDocument>> documents_;
    std::map<std::string, std::string> addresses_; ///< By path.
    std::map<std::string, File> files_;            ///< By address.
    std::vector<std::pair<Model*, std::string>> models_;
    std::size_t submodels_ = 0;
    bool rescales_time_ = false;
};

class Lender final : public SBMLResolver {
public:
    explicit Lender(const Shelf& shelf) : shelf_(&shelf) {}

    SBMLResolver* clone() const override { return new Lender(*this); }
    SBMLDocument* resolve(const std::string& uri, const std::string& /*base*/) const override {
        const SBMLDocument* document = shelf_->find(uri);
        return document != nullptr ? document->clone() : nullptr;
    }
    SBMLUri* resolveUri(const std::string& uri, const std::string& /*base*/) const override {
        return shelf_->find(uri) != nullptr ? new SBMLUri(uri) : nullptr;
    }

private:
    const Shelf* shelf_;
};

/// Keeps a resolver in libSBML's registry for the length of a scope.
class Registration {
public:
    explicit Registration(const SBMLResolver& resolver) { registry_.addResolver(&resolver); }
    Registration(const Registration&) = delete;
    Registration& operator=(const Registration&) = delete;
    ~Registration() { registry_.removeResolver(position_); }

private:
    SBMLResolverRegistry& registry_ = SBMLResolverRegistry::getInstance();
    int position_ = registry_.getNumResolvers();
};

void flatten(SBMLDocument& document, const std::string& origin, const language::FileReader& read,
             std::vector<std::string>& warnings) {
    Shelf shelf(read, warnings);
    shelf.visit({&document, origin}, *document.getModel(), 0);
    const Registration registration{Lender(shelf)};
    for (const auto& [model, path] : shelf.models()) {
        prepare_for_flattening(*model, path, shelf.rescales_time());
    }
    for (const auto& [model, path] : shelf.models()) {
        check_replacements(*model, path);
    }

    ConversionProperties conversion;
    conversion.addOption("flatten comp", true);
    conversion.addOption("performValidation", false);
    const int status = document.convert(conversion);
    try {
        refuse_errors(document, origin);
    } catch (const ModelError& error) {
        throw ModelError(shelf.with_paths(error.what()));
    }
    if (status != LIBSBML_OPERATION_SUCCESS) {
        fail(origin, 0, "libSBML cannot flatten the submodels");
    }
    restore_local_names(*document.getModel());
}

} // namespace

std::unique_ptr<SBMLDocument> read_document(std::string_view bytes, const std::string& origin,
                                            const language::FileReader& read,
                                            std::vector<std::string>& warnings) {
    const PackagePause layout("layout");
    const PackagePause render("render");
    auto document = parse_document(bytes, origin);
    if (document->getModel() == nullptr) {
        fail(origin, 0, "the SBML file has no <model>");
    }
    if (comp_of(*document) != nullptr) {
        flatten(*document, origin, read, warnings);
    }
    return document;
}

} // namespace odewire::sbml
