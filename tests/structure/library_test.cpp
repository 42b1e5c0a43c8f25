// Each part of the standard library against a closed form.
#include <algorithm>

#include <fmt/format.h>

#include "structure/solving.hpp"

namespace odewire::structure {
namespace {

/// Some parts in a loop, whose first pin is grounded.
std::string circuit(const std::vector<std::string>& parts) {
    std::string text = "import \"std/electrical\"\ntime 0 to 3; g = Ground(); connect g.p, e0.n\n";
    for (std::size_t k = 0; k < parts.size(); ++k) {
        const bool is_last = k + 1 == parts.size();
        text += fmt::format("e{0} = {1}\nconnect e{0}.{2}, e{3}.{4}\n", k, parts[k],
                            k == 0 ? 'p' : 'n', is_last ? 0 : k + 1, is_last ? 'n' : 'p');
    }
    return text;
}

std::string using_std(const std::string& library, const std::string& text) {
    return "import \"std/" + library + "\"\ntime 0 to 3\n" + text;
}

TEST(Library, LinearElectricalParts) {
    const std::string source = "VoltageSource(V = 6)";
    expect_course(circuit({source, "Resistor(R = 2)", "Capacitor(C = 0.25)"}), "e2.v",
                  [](double t) { return 6 - 6 * std::exp(-2 * t); });
    expect_course(circuit({source, "Resistor(R = 2)", "Inductor(L = 1)", "Inductor(L = 3)"}),
                  "e3.i", [](double t) { return 3 - 3 * std::exp(-t / 2); });
    expect_course(circuit({source, "Resistor(R = 2)"}), "e1.power", [](double) { return 18; });
    expect_course(circuit({"CurrentSource(I = -t)", "Capacitor(C = 2)"}), "e1.v",
                  [](double t) { return t * t / 4; });
    expect_course(circuit({"VoltageSource(V = sin(t))", "Capacitor(C = 2)"}), "e1.i",
                  [](double t) { return 2 * std::cos(t); });
    // Charge is shared at once.
    expect_course(circuit({"VoltageSource(V = 4*(t > 1))", "Capacitor(C = 1)", "Capacitor(C = 3)"}),
                  "e2.v", [](double t) { return t > 1 ? 1 : 0; });
}

TEST(Library, DiodesAndSwitches) {
    expect_course(circuit({"CurrentSource(I = -t)", "Diode(Roff = 1e30)"}), "e1.v",
                  [](double t) { return 0.025852 * std::log1p(t / 1e-12); });
    expect_course(
        circuit({"VoltageSource(V = 5*sin(4*t))", "IdealDiode(Vf = 1)", "Resistor(R = 100)"}),
        "e2.v", [](double t) { return std::max(5 * std::sin(4 * t) - 1, 0.0); });
    expect_course(circuit({"VoltageSource(V = 1)", "Switch(closed = t > 1, Roff = 1e12)",
                           "Resistor(R = 100)", "Capacitor(C = 0.01)"}),
                  "e3.v", [](double t) { return t > 1 ? 1 - std::exp(1 - t) : 0; });
}

TEST(Library, APeakDetectorHoldsThePeak) {
    expect_course(
        circuit({"VoltageSource(V = 10*sin(t))", "IdealDiode(Roff = 1e15)", "Capacitor(C = 1e-6)"}),
        "e2.v", [](double t) { return 10 * std::sin(std::min(t, pi / 2)); });
}

TEST(Library, AHistoryOutranksAPartsGuess) {
    expect_course(
        using_std("translational",
                  "m = Mass(m = 1); f = Force(F = -m.s(t - 5)); connect m.a, f.a; history m.s = 1"),
        "m.s", [](double t) { return 1 - t * t / 2; });
}

TEST(Library, AmplifierAndTransformer) {
    expect_course(
        using_std(
            "electrical",
            "s = VoltageSource(V = cos(t)); r = Resistor(R = 2); c = Capacitor(C = 1); a = "
            "OpAmp(); g = Ground()\n"
            "connect s.p, r.p; connect r.n, c.p, a.n; connect c.n, a.out; connect g.p, s.n, a.p"),
        "a.out.v", [](double t) { return -std::sin(t) / 2; });
    const std::string coupled =
        "s = VoltageSource(V = cos(t)); r = Resistor(R = 2); g = Ground()\n"
        "connect s.p, x.p1; connect x.p2, r.p; connect g.p, s.n, x.n1, x.n2, r.n\n";
    expect_course(using_std("electrical", coupled + "x = Transformer(L1 = 1, L2 = 9, M = 3)"),
                  "r.v", [](double t) { return 3 * std::cos(t); });
    // The leakage inductance is 2, so r.v' + r.v = cos(t).
    expect_course(using_std("electrical", coupled + "x = Transformer(L1 = 1, L2 = 3, M = 1)"),
                  "r.v", [](double t) { return (std::cos(t) + std::sin(t) - std::exp(-t)) / 2; });
}

TEST(Library, Translation) {
    expect_course(using_std("translational",
                            "w = Wall(position = 1); k = Spring(k = 2, length = -1); d = Damper(d "
                            "= 4); m = Mass(m = 2); f = Force(F = 2)\n"
                            "connect w.a, k.a, d.a; connect k.b, d.b, m.a; connect m.b, f.a"),
                  "m.s", [](double t) { return 1 - (1 + t) * std::exp(-t); });
    expect_course(
        using_std("translational", "x = Motion(position = t^3); m = Mass(m = 2); connect x.a, m.a"),
        "x.f", [](double t) { return 12 * t; });
}

TEST(Library, Rotation) {
    expect_course(
        using_std("rotational",
                  "h = Housing(); k = TorsionSpring(k = 2); d = TorsionDamper(d = 3); b = "
                  "Bearing(d = 1); j = Inertia(J = 2); drive = Torque(torque = 2)\n"
                  "connect h.a, k.a, d.a; connect k.b, d.b, j.a, b.a; connect j.b, drive.a"),
        "j.angle", [](double t) { return 1 - (1 + t) * std::exp(-t); });
    expect_course(
        using_std(
            "rotational",
            "drive = Torque(torque = 1); j = Inertia(J = 0.5); gear = Gear(ratio = 2); w = "
            "Wheel(radius = 0.5); m = Mass(m = 8)\n"
            "connect drive.a, j.a; connect j.b, gear.a; connect gear.b, w.a; connect w.b, m.a"),
        "m.v", [](double t) { return t / 4; });
    expect_course(
        using_std(
            "rotational",
            "s = VoltageSource(V = 6); r = Resistor(R = 2); e = Emf(k = 2); j = Inertia(J = 1); g "
            "= Ground()\n"
            "connect s.p, r.p; connect r.n, e.p; connect e.n, s.n, g.p; connect e.shaft, j.a"),
        "j.speed", [](double t) { return 3 - 3 * std::exp(-2 * t); });
}

TEST(Library, Heat) {
    const std::string body =
        "c = HeatCapacity(C = 2); c.T(0) = 300; connect c.p, link.a; connect link.b, room.p\n";
    expect_course(
        using_std("thermal", body + "link = Conductance(G = 4); room = FixedTemperature(T = 280); "
                                    "h = Heater(Q = 40); connect h.p, c.p"),
        "c.T", [](double t) { return 290 + 10 * std::exp(-2 * t); });
    expect_course(
        using_std("thermal", body + "link = Radiation(area = 1); room = FixedTemperature(T = 0)"),
        "c.T", [](double t) { return 1 / std::cbrt(1 / 27e6 + 1.5 * 5.670374419e-8 * t); });
}

TEST(Library, Compartments) {
    const std::string two = "a = Compartment(volume = 2); b = Compartment(volume = 2); a.amount(0) "
                            "= 4; connect a.p, link.a; connect link.b, b.p\n";
    expect_course(using_std("compartments", two + "link = Exchange(clearance = 1)"), "b.c",
                  [](double t) { return 1 - std::exp(-t); });
    expect_course(using_std("compartments", two + "link = Transfer(clearance = 2); out = "
                                                  "Elimination(clearance = 2); connect b.p, out.p"),
                  "b.amount", [](double t) { return 4 * t * std::exp(-t); });
    // The infusion makes up for what is metabolised along c = t.
    expect_course(using_std("compartments", "a = Compartment(volume = 2); m = Metabolism(Vmax = 3, "
                                            "Km = 1); i = Infusion(rate = 2 + 3*t/(1 + t))\n"
                                            "connect a.p, m.p, i.p"),
                  "a.c", [](double t) { return t; });
}

TEST(Library, Signals) {
    const auto expect_block = [](const std::string& block, const std::function<double(double)>& y) {
        expect_course(using_std("signal", "b = " + block), "b.y", y);
    };
    expect_block("Step(start = 1, height = 2)", [](double t) { return t < 1 ? 0 : 2; });
    expect_block("Ramp(start = 1, height = 2)",
                 [](double t) { return 2 * std::clamp(t - 1, 0.0, 1.0); });
    expect_block("Pulse(period = 2, duty = 0.25)",
                 [](double t) { return std::fmod(t, 2) < 0.5 ? 1 : 0; });
    expect_block("Saturation(u = 2*t - 3)",
                 [](double t) { return std::clamp(2 * t - 3, -1.0, 1.0); });
    expect_block("DeadZone(u = t)", [](double t) { return std::max(t - 1, 0.0); });
    expect_block("Integrator(u = t, gain = 2)", [](double t) { return t * t; });
    expect_block("LowPass(u = 1, T = 2)", [](double t) { return 1 - std::exp(-t / 2); });
    expect_block("HighPass(u = 1, T = 2)", [](double t) { return std::exp(-t / 2); });
    expect_block("SecondOrder(u = 1, w = 2, damping = 0)",
                 [](double t) { return 1 - std::cos(2 * t); });
    expect_block(
        "PID(setpoint = 0, measured = 1 + t, kp = 2, ki = 3, kd = 4, Tf = 0.5)",
        [](double t) { return -2 * (1 + t) - 3 * (t + t * t / 2) - 4 * (1 - std::exp(-2 * t)); });
    // While it is limited, the integral tends to the limit and does not wind up.
    expect_course(using_std("signal", "b = PID(setpoint = 5, measured = 0, ki = 1, high = 2)"),
                  "b.integral", [](double t) { return 2 - 2 * std::exp(-t); });
}

TEST(Library, MistakesInWiringAreNamed) {
    const std::string parts =
        "a = VoltageSource(V = 1); b = VoltageSource(V = 2); r = Resistor(R = 1); g = Ground()\n";
    expect_refusal<ModelError>(
        using_std("electrical", parts + "connect a.p, b.p, r.p; connect a.n, b.n, r.n, g.p"),
        {"repeat or contradict", "in a", "in b", "std/electrical:"});
    expect_refusal<ModelError>(using_std("electrical", parts + "connect a.p, r.q"),
                               {"no port 'r.q'", "r.p, r.n"});
    expect_refusal<ModelError>(using_std("electric", ""), {"std/electrical"});
    expect_refusal<ModelError>(
        using_std("electrical",
                  "s = VoltageSource(V = 1); d = Diode(); connect s.p, d.p; connect s.n, d.n"),
        {"ground", "d.p.v"});
}

TEST(Library, ADiagramShowsPartsAndWires) {
    const std::string text =
        Model::parse(circuit({"VoltageSource(V = 2*x)", "Resistor(R = 2)"}) + "x' = 1; x(0) = 0")
            .show(View::diagram);
    for (const char* line :
         {R"("e1" [label="e1\nResistor"])", R"("e0" -- "e1" [taillabel="p", headlabel="p")",
          R"("x" -- "e0" [taillabel="", headlabel="V", dir=forward])"}) {
        EXPECT_NE(text.find(line), std::string::npos) << text;
    }
}

} // namespace
} // namespace odewire::structure
