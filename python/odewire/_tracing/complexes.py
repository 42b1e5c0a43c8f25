"""A complex number whose parts are traced."""

from collections.abc import Callable
from typing import Any, NoReturn

from .._core import Traced, function_named

_sin, _cos, _sinh, _cosh, _exp, _log, _sqrt, _atan2 = map(
    function_named, ["sin", "cos", "sinh", "cosh", "exp", "log", "sqrt", "atan2"]
)
_OPERANDS = (Traced, float, int, complex)
_HIGHEST_MULTIPLIED_POWER = 16


def join(real: Any, imag: Any = 0.0) -> Any:
    """As `complex`, of two real numbers that may be traced."""
    return Complex(real, imag) if Traced in (type(real), type(imag)) else complex(real, imag)


def _times(a: Any, b: Any) -> Any:
    """A part that is plainly zero leaves no term."""
    return 0.0 if any(type(x) is not Traced and x == 0 for x in (a, b)) else a * b


def _operator(rule: Callable[[Any, Any], Any]) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """The method, and its reflection."""

    def method(a: "Complex", b: Any) -> Any:
        return rule(a, b) if isinstance(b, (Complex, *_OPERANDS)) else NotImplemented

    return method, lambda a, b: rule(b, a) if isinstance(b, _OPERANDS) else NotImplemented


def _product(a: Any, b: Any) -> Any:
    p, q, r, s = a.real, a.imag, b.real, b.imag
    return join(_times(p, r) - _times(q, s), _times(p, s) + _times(q, r))


def _quotient(a: Any, b: Any) -> Any:
    if type(b.imag) is Traced or b.imag != 0:
        return _quotient(_product(a, b.conjugate()), _times(b.real, b.real) + b.imag * b.imag)
    return join(a.real / b.real, a.imag / b.real)


def _power(a: Any, b: Any) -> Any:
    if type(b) in (int, float) and b % 1 == 0 and abs(b) <= _HIGHEST_MULTIPLIED_POWER:
        product = 1.0
        for _ in range(abs(int(b))):
            product = _product(product, a)
        return product if b >= 0 else _quotient(1.0, product)
    return Complex.exp(_product(b, Complex.log(a)))


class Complex:
    """Its functions have NumPy's names. They take any number that has `real` and `imag`."""

    __slots__ = ("imag", "real")
    ndim, shape = 0, ()

    def __init__(self, real: Any, imag: Any = 0.0) -> None:
        self.real, self.imag = real, imag

    __add__, __radd__ = _operator(lambda a, b: join(a.real + b.real, a.imag + b.imag))
    __sub__, __rsub__ = _operator(lambda a, b: join(a.real - b.real, a.imag - b.imag))
    __mul__, __rmul__ = _operator(_product)
    __truediv__, __rtruediv__ = _operator(_quotient)
    __pow__, __rpow__ = _operator(_power)

    def __neg__(self) -> Any:
        return join(-self.real, -self.imag)

    def __pos__(self) -> "Complex":
        return self

    def __abs__(self) -> Any:
        return _sqrt(self.real * self.real + self.imag * self.imag)

    def __bool__(self, *_: object) -> NoReturn:
        raise TypeError("complex numbers are not compared when traced")

    __eq__ = __ne__ = __bool__

    def conjugate(self) -> Any:
        return join(self.real, -self.imag)

    def angle(self) -> Any:
        return _atan2(self.imag, self.real)

    def exp(self) -> Any:
        size = _exp(self.real)
        return join(size * _cos(self.imag), _times(size, _sin(self.imag)))

    def log(self) -> Any:
        return join(_log(abs(self)), Complex.angle(self))

    def sqrt(self) -> Any:
        return _power(self, 0.5)

    def sin(self) -> Any:
        return join(_sin(self.real) * _cosh(self.imag), _cos(self.real) * _sinh(self.imag))

    def cos(self) -> Any:
        return join(_cos(self.real) * _cosh(self.imag), -_sin(self.real) * _sinh(self.imag))

    abs, conj, item = __abs__, conjugate, __pos__


# The extension calls these for an operator with a plain complex number, and a function of any.
Traced.as_complex = lambda x: Complex(x)
Traced.of_complex = staticmethod(lambda name, z: getattr(Complex, name)(z))
