package load

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"
)

// scale is logarithmic, over whole powers of ten.
type scale struct{ low, high float64 }

func scaleOver(latencies []time.Duration) scale {
	if len(latencies) == 0 {
		return scale{5, 6}
	}
	exponent := func(latency time.Duration) float64 { return math.Floor(math.Log10(float64(max(latency, 1)))) }
	return scale{exponent(slices.Min(latencies)), exponent(slices.Max(latencies)) + 1}
}

// of returns where a latency is, from 0 to 1.
func (s scale) of(latency time.Duration) float64 {
	return max(0, (math.Log10(float64(latency))-s.low)/(s.high-s.low))
}

func power(exponent float64) time.Duration { return time.Duration(math.Round(math.Pow(10, exponent))) }

// WriteTable writes each series' percentiles, with bars on one scale.
func WriteTable(w io.Writer, series ...Series) {
	const width = 44
	var extremes []time.Duration
	for _, one := range series {
		if one.Count() > 0 {
			extremes = append(extremes, one.At(1), one.At(100))
		}
	}
	s := scaleOver(extremes)
	for _, one := range series {
		if one.Count() == 0 {
			fmt.Fprintf(w, "\n%s: none measured\n", one.Name)
			continue
		}
		fmt.Fprintf(w, "\n%-23s%v to %v, logarithmic\n", one.Name, power(s.low), power(s.high))
		for _, percentile := range []float64{50, 75, 90, 99, 99.9, 99.99, 100} {
			label, latency := fmt.Sprint("p", percentile), one.At(percentile)
			if percentile == 100 {
				label = "max"
			}
			filled := int(math.Round(s.of(latency) * width))
			fmt.Fprintf(w, "  %-7s%9.3f ms  %s%s\n", label, latency.Seconds()*1000, strings.Repeat("█", filled), strings.Repeat("·", width-filled))
		}
	}
}
