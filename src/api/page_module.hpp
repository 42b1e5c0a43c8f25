// What the library asks of the module `odewire_page`.
#pragma once

#include "odewire/model.hpp"
#include "odewire/page.hpp"

extern "C" {

/// Serves `model`, or if that is null the file at `path`.
void odewire_serve_page(const odewire::Model* model, const std::string& path,
                        const odewire::FileReader& read, const odewire::ExploreOptions& options,
                        std::unique_ptr<odewire::Page::Server>& server);
void odewire_write_report(const odewire::Report& report, std::string& html);
}
