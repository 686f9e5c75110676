package processor

import (
	"math"
	"math/big"

	"github.com/tandem-platform/tandem/apps/quotes/internal/market"
	"github.com/tandem-platform/tandem/model/decimal"
	"github.com/tandem-platform/tandem/runtime/state"
)

const (
	percentPlaces = 6
	unitsPerWhole = 100 * 1e6 // a change is counted in units of its last place

	// A change of a billion percent is given no figure, so that a group's sum always fits.
	maxUnits = 1e15
)

// compare labels a bar against its symbol's last close. There is no change in percent from a price of zero.
func compare(before decimal.Decimal, adjustedBefore state.Optional[decimal.Decimal], bar *market.Bar) (market.Label, state.Optional[decimal.Decimal]) {
	now, split := bar.Close, bar.Split
	if adjustedBefore.Present && bar.AdjustedClose.Present {
		before, now, split.Present = adjustedBefore.Value, bar.AdjustedClose.Value, false
	}
	if !split.Present {
		if change, sure := estimateChange(before, now); sure {
			return labelOf(now.Compare(before)), state.Some(change)
		}
	}
	gain := rational(now)
	if split.Present {
		gain.Mul(gain, rational(split.Value))
	}
	gain.Sub(gain, rational(before))
	return labelOf(gain.Sign()), exactChange(gain, rational(before.Abs()))
}

func labelOf(sign int) market.Label {
	return [...]market.Label{market.LabelDrop, market.LabelFlat, market.LabelRise}[sign+1]
}

// estimateChange uses floats, which are twenty times as fast, unless their error could change the last place.
func estimateChange(before, now decimal.Decimal) (_ decimal.Decimal, sure bool) {
	base := before.Float64()
	units := (now.Float64() - base) / math.Abs(base) * unitsPerWhole
	nearest := math.Round(units)
	// Below 1e10 the error is under 1e-4. A NaN fails both tests.
	if math.Abs(units) < 1e10 && math.Abs(units-nearest) < 0.499 {
		return decimal.New(int64(nearest), percentPlaces), true
	}
	return decimal.Decimal{}, false
}

func rational(d decimal.Decimal) *big.Rat {
	r, _ := new(big.Rat).SetString(d.String()) // it cannot fail
	return r
}

// exactChange rounds a half to the even neighbour, as decimals do.
func exactChange(gain, base *big.Rat) (none state.Optional[decimal.Decimal]) {
	if base.Sign() == 0 {
		return none
	}
	units := new(big.Rat).Mul(new(big.Rat).Quo(gain, base), big.NewRat(unitsPerWhole, 1))
	whole, rest := new(big.Int).DivMod(units.Num(), units.Denom(), new(big.Int))
	if half := rest.Lsh(rest, 1).Cmp(units.Denom()); half > 0 || half == 0 && whole.Bit(0) == 1 {
		whole.Add(whole, big.NewInt(1))
	}
	if whole.CmpAbs(big.NewInt(maxUnits)) >= 0 {
		return none
	}
	return state.Some(decimal.New(whole.Int64(), percentPlaces))
}
