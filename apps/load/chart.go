package load

import (
	"fmt"
	"html"
	"io"
	"math"
	"strings"
	"time"
)

// scale is logarithmic, over whole powers of ten.
type scale struct{ low, high float64 }

func scaleOf(series []Series) scale {
	s := scale{low: math.Inf(1)}
	for _, one := range series {
		if one.Count() > 0 {
			s.low = min(s.low, math.Floor(math.Log10(float64(one.At(1)))))
			s.high = max(s.high, math.Floor(math.Log10(float64(one.At(100))))+1)
		}
	}
	if s.high == 0 {
		return scale{5, 6}
	}
	return s
}

// of returns where a latency is, from 0 to 1.
func (s scale) of(latency time.Duration) float64 {
	return max(0, (math.Log10(float64(latency))-s.low)/(s.high-s.low))
}

func power(exponent float64) time.Duration { return time.Duration(math.Round(math.Pow(10, exponent))) }

// WriteTable writes each series' percentiles, with bars on one scale.
func WriteTable(w io.Writer, series ...Series) {
	const width = 44
	s := scaleOf(series)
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

// WriteSVG plots latency by percentile.
func WriteSVG(w io.Writer, title string, series ...Series) error {
	const (
		left, top, width, height = 70.0, 50.0, 660.0, 320.0
		nines, steps             = 5, 200
	)
	colours := []string{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000"}
	s := scaleOf(series)
	var svg strings.Builder
	svg.WriteString(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 770 420" font-family="sans-serif" font-size="13">` + "\n")
	fmt.Fprintf(&svg, `<rect width="770" height="420" fill="#fff"/><text x="%g" y="28" font-size="16">%s</text>`+"\n", left, html.EscapeString(title))
	for exponent := s.low; exponent <= s.high; exponent++ {
		y := top + height*(1-s.of(power(exponent)))
		fmt.Fprintf(&svg, `<path d="M%g %.1fh%g" stroke="#ddd"/><text x="%g" y="%.1f" text-anchor="end">%v</text>`+"\n", left, y, width, left-8, y+4, power(exponent))
	}
	for i, label := range [nines + 1]string{"0%", "90%", "99%", "99.9%", "99.99%", "99.999%"} {
		x := left + width*float64(i)/nines
		fmt.Fprintf(&svg, `<path d="M%g %gv%g" stroke="#ddd"/><text x="%[1]g" y="%[4]g" text-anchor="middle">%s</text>`+"\n", x, top, height, top+height+22, label)
	}
	for i, one := range series {
		colour := colours[i%len(colours)]
		fmt.Fprintf(&svg, `<text x="%g" y="%g" fill="%s">%s</text><polyline fill="none" stroke-width="2" stroke="%[3]s" points="`,
			left+12, top+20+18*float64(i), colour, html.EscapeString(one.Name))
		for step := 0.0; step <= steps && one.Count() > 0; step++ {
			percentile := max(1, 100-100*math.Pow(10, -nines*step/steps))
			fmt.Fprintf(&svg, "%.1f,%.1f ", left+width*step/steps, top+height*(1-s.of(one.At(percentile))))
		}
		svg.WriteString("\"/>\n")
	}
	_, err := io.WriteString(w, svg.String()+"</svg>\n")
	return err
}
