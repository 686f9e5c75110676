// Package decimal is the model's exact decimal number, for money and prices.
//
// A Decimal has up to 19 digits, on either side of the point. Arithmetic is
// exact or it panics, which in a handler undoes the message: nothing is ever
// rounded unless you ask.
package decimal

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/govalues/decimal"
)

// MaxDigits is the limit on a Decimal's digits, and on those after its point.
const MaxDigits = decimal.MaxPrec

// Decimal is a number. The zero value is 0. It keeps no trailing zeros, so
// equal numbers are ==, and can be keys.
type Decimal struct{ d decimal.Decimal }

// New returns units with the point moved 0 to 19 places to the left: New(1250, 2) is 12.5.
func New(units int64, places int) Decimal {
	d := decimal.MustNew(units, places)
	if places > 0 && units%10 == 0 {
		d = d.Trim(0)
	}
	return Decimal{d}
}

// Parse reads a number such as -12.50 or 1.25e3. It refuses one that it cannot hold exactly.
func Parse(text string) (Decimal, error) {
	if d, isPlain := parsePlain(text); isPlain {
		return d, nil
	}
	d, err := decimal.Parse(text)
	if err != nil || mayHaveRounded(text) && !equalsText(d, text) {
		return Decimal{}, fmt.Errorf("%.60s is not a decimal number of up to %d digits", strconv.Quote(text), MaxDigits)
	}
	return Decimal{d.Trim(0)}, nil
}

// parsePlain takes most of what String writes, and so of what is decoded, more quickly than the library.
func parsePlain(text string) (_ Decimal, isPlain bool) {
	var units int64
	places := 0
	for i := range len(text) {
		if digit := text[i] - '0'; digit <= 9 {
			units = 10*units + int64(digit)
		} else if text[i] != '.' || places > 0 || i == 0 || i == len(text)-1 {
			return Decimal{}, false
		} else {
			places = len(text) - 1 - i
		}
	}
	if text == "" || len(text) >= MaxDigits {
		return Decimal{}, false
	}
	return New(units, places), true
}

func mayHaveRounded(text string) bool {
	return len(text) > MaxDigits || strings.ContainsAny(text, "eE")
}

// equalsText is given only text that has parsed, which bounds its length and exponent.
func equalsText(d decimal.Decimal, text string) bool {
	var buffer [24]byte
	if canonical, _ := d.AppendText(buffer[:0]); string(canonical) == text {
		return true
	}
	want, ok := new(big.Rat).SetString(strings.Clone(text))
	return ok && want.Cmp(Decimal{d}.rational()) == 0
}

// Must is Parse for a constant. It panics on an error.
func Must(text string) Decimal {
	d, err := Parse(text)
	if err != nil {
		panic(err)
	}
	return d
}

// Add returns a + b.
func (a Decimal) Add(b Decimal) Decimal {
	places := max(a.d.Scale(), b.d.Scale())
	if sum, err := a.d.AddExact(b.d, places); err == nil {
		return Decimal{sum.Trim(0)}
	}
	return roundHalfEven(new(big.Rat).Add(a.rational(), b.rational()), places) // it may end in zeros
}

// Sub returns a - b.
func (a Decimal) Sub(b Decimal) Decimal { return a.Add(b.Neg()) }

// Mul returns a × b.
func (a Decimal) Mul(b Decimal) Decimal {
	places := a.d.Scale() + b.d.Scale()
	if product, err := a.d.MulExact(b.d, places); err == nil {
		return Decimal{product.Trim(0)}
	}
	return roundHalfEven(new(big.Rat).Mul(a.rational(), b.rational()), places)
}

// Div returns a / b, rounded as Round does. It panics if b is zero.
func (a Decimal) Div(b Decimal, places int) Decimal {
	return roundHalfEven(new(big.Rat).Quo(a.rational(), b.rational()), min(max(places, 0), MaxDigits))
}

// Round rounds a to the given number of decimal places. A tie goes to the even digit.
func (a Decimal) Round(places int) Decimal { return Decimal{a.d.Round(places).Trim(0)} }

// Truncate drops the digits after the given number of decimal places.
func (a Decimal) Truncate(places int) Decimal { return Decimal{a.d.Trunc(places).Trim(0)} }

// Neg returns -a.
func (a Decimal) Neg() Decimal { return Decimal{a.d.Neg()} }

// Abs returns a without its sign.
func (a Decimal) Abs() Decimal { return Decimal{a.d.Abs()} }

// Compare returns -1, 0 or 1, as a is less than, equal to or more than b.
func (a Decimal) Compare(b Decimal) int { return a.d.Cmp(b.d) }

// Less reports whether a < b.
func (a Decimal) Less(b Decimal) bool { return a.Compare(b) < 0 }

// Sign returns -1, 0 or 1.
func (a Decimal) Sign() int { return a.d.Sign() }

// IsZero reports whether a is 0.
func (a Decimal) IsZero() bool { return a.d.IsZero() }

// Float64 returns the nearest float.
func (a Decimal) Float64() float64 {
	if units := a.d.Coef(); units < 1<<53 { // both are exact, so their quotient is the nearest
		return float64(a.Sign()) * float64(units) / math.Pow10(a.d.Scale())
	}
	f, _ := a.d.Float64() // every Decimal is in range
	return f
}

// String returns the number with no exponent and no trailing zeros.
func (a Decimal) String() string { return a.d.String() }

// Fixed formats a with exactly the given number of decimal places, such as 12.50, by rounding or
// padding.
func (a Decimal) Fixed(places int) string { return fmt.Sprintf("%.*f", max(places, 0), a.d) }

// AppendText appends what String returns.
func (a Decimal) AppendText(b []byte) ([]byte, error) { return a.d.AppendText(b) }

// MarshalText returns the same text as [Decimal.String].
func (a Decimal) MarshalText() ([]byte, error) { return a.AppendText(nil) }

// UnmarshalText sets a to the number that [Parse] reads from text.
func (a *Decimal) UnmarshalText(text []byte) (err error) {
	*a, err = Parse(string(text))
	return err
}
