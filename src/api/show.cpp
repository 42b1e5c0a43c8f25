#include "model/noise.hpp"
#include "odewire/error.hpp"
#include "odewire/model.hpp"
#include "run/family.hpp"
#include "show/views.hpp"
#include "structure/reduce.hpp"

namespace odewire {

std::string Model::show(View view) const {
    const model::System& system = family_->system();
    switch (view) {
    case View::ports:
        return show::as_ports(system);
    case View::jacobian:
        return show::as_jacobian(
            system.implicit ? structure::reduce(std::make_shared<const model::System>(system))
                            : system);
    case View::latex:
        return show::as_latex(model::with_noise_in_rates(system));
    case View::json:
        return show::as_json(model::with_noise_in_rates(system));
    case View::stoichiometry:
        return show::as_stoichiometry(system);
    case View::diagram:
        if (const auto diagram = family_->source()->diagram(family_->settings());
            diagram.parts.size() > 1) {
            return show::as_graphviz(diagram);
        }
        throw ModelError(
            "the model has no instances of components, so there is no diagram to draw");
    default:
        return show::as_model(model::with_noise_in_rates(system));
    }
}

} // namespace odewire
