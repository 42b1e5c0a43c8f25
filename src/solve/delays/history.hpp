// What a run has been: the polynomial of each step, for the values whose past is read.
#pragma once

#include <deque>

#include "graph/past.hpp"
#include "solve/base/polynomial.hpp"

namespace odewire::solve {

/// Jumps divide it into epochs. Its first piece holds the starting values, for all earlier times.
/// Its last may be a guess at the step under way.
class History {
public:
    struct Epoch {
        double time = 0;
        double edge = 0;       ///< A few roundings earlier. Any time from here on is in it.
        std::size_t first = 0; ///< Of the pieces.
        int order = 0;         ///< The lowest derivative that may jump at its start.
        int generation = 0;    ///< How often a delay has brought that jump back.
    };

    /// Where one lag reads. It keeps to its epoch, and continues that smoothly beyond its ends.
    struct Window {
        std::size_t epoch = 0;
        bool roams = false;    ///< It reads from whichever epoch holds the time.
        bool is_near = false;  ///< See `Lag::nearness`.
        bool overlaps = false; ///< It has read beyond the last step.
        std::size_t piece = 0; ///< The last that it read.
    };

    History(double start, std::span<const double> values, std::size_t windows);
    History(const History&) = delete;
    History& operator=(const History&) = delete;

    // Handles for `Op::past`, which last as long as this does.
    /// Reads any time, and changes nothing, so threads may share it.
    double free_handle(std::size_t column);
    double held_handle(std::size_t column, std::size_t window);
    /// Reads the last piece while the window is near, and otherwise gives 0.
    double present_handle(std::size_t column, std::size_t window);

    std::span<Window> windows() { return windows_; }
    std::span<const Epoch> epochs() const { return epochs_; }
    /// Puts a window in the epoch that holds a time.
    void seat(Window& window, double time) const;
    std::size_t pieces() const { return pieces_.size(); }
    std::size_t numbers() const { return pieces_.size() * (columns_ + 1) * width; }
    /// How far one can go from a time, forward or back, and pass no more than so many pieces.
    double room(double time, bool forward, std::size_t count) const;

    /// Sets the guess, and returns its coefficients to fill: `Polynomial::Coefficients` by column.
    std::span<Polynomial::Coefficients> guess(double origin, double step, std::size_t degree);
    /// Keeps only the guess's value at its start.
    void flatten_guess();
    /// Makes the guess part of the past, which then reaches to `end`.
    void keep_guess(double end);
    /// Says that the run has got to a time, over a stretch too short to keep.
    void pass_to(double end) { end_ = end; }
    /// Starts an epoch with the next piece. One that starts at the same instant is merged with it.
    void open_epoch(double time, int order, int generation);
    void forget_before(double time);

private:
    static constexpr std::size_t width = Polynomial::most_coefficients;

    struct Piece {
        double from; ///< It serves from here to the next one's.
        double origin;
        double pace; ///< The reciprocal of its step.
        std::size_t degree;
    };
    struct Range {
        std::size_t first, last;
    };

    class Reader final : public graph::Past {
    public:
        Reader(const History& history, std::size_t column, Window* window, bool present)
            : history_(history), column_(column), window_(window), present_(present) {}

        double at(double time, unsigned derivative) const override;
        graph::Interval over(graph::Interval times, unsigned derivative) const override;

    private:
        Range range() const;

        const History& history_;
        std::size_t column_;
        Window* window_;
        bool present_;
    };

    std::size_t locate(double time, Range range) const;
    double evaluate(std::size_t piece, std::size_t column, double time, unsigned derivative) const;
    /// Of the derivative by time, in powers of the piece's own fraction.
    Polynomial::Coefficients differentiated(std::size_t piece, std::size_t column,
                                            unsigned derivative) const;

    std::size_t columns_;
    std::vector<Piece> pieces_;
    std::vector<Polynomial::Coefficients> coefficients_; // By piece, then by column.
    std::vector<Epoch> epochs_;
    std::vector<Window> windows_;
    std::deque<Reader> readers_;
    double end_;       // Of what is known.
    double next_from_; // Where the next piece begins to serve.
    bool guesses_ = false;
};

} // namespace odewire::solve
