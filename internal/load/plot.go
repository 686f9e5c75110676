package load

import (
	"fmt"
	"html"
	"io"
	"math"
	"strings"
	"time"
)

// Plot is a chart of latencies, on a logarithmic scale.
type Plot struct {
	Title, XLabel string
	Ticks         []Tick
	Lines         []Line
	Dots          bool // mark each point
}

// Tick labels a place on the horizontal axis, which runs from 0 to 1.
type Tick struct {
	X     float64
	Label string
}

// Line is one curve of a plot.
type Line struct {
	Name   string
	Pen    Pen
	Points []Point
}

// Point is a latency at a place on the horizontal axis.
type Point struct {
	X       float64
	Latency time.Duration
}

// Pen picks a line's look, so that related lines can share a colour. Both count from 0.
type Pen struct{ Colour, Dash int }

func (p Pen) colour() string {
	okabeIto := [...]string{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#555", "#e69f00", "#56b4e9"}
	return okabeIto[p.Colour%len(okabeIto)]
}

func (p Pen) attributes() string {
	dashes := [...]string{"none", "8 4", "2 3"}
	return fmt.Sprintf(`fill="none" stroke-width="2" stroke="%s" stroke-dasharray="%s"`, p.colour(), dashes[p.Dash%len(dashes)])
}

// The horizontal axis of a plot by percentile gives each further nine the same width.
const nines = 5

// PercentilePlot returns a plot for lines whose points come from Histogram.Percentiles.
func PercentilePlot(title string, lines []Line) Plot {
	p := Plot{Title: title, XLabel: "percentile", Lines: lines}
	for i, label := range [nines + 1]string{"0%", "90%", "99%", "99.9%", "99.99%", "99.999%"} {
		p.Ticks = append(p.Ticks, Tick{float64(i) / nines, label})
	}
	return p
}

// Percentiles returns the histogram's curve, as far as it has latencies enough to tell.
func (h *Histogram) Percentiles() (points []Point) {
	const steps = 200
	for step := 0.0; step <= steps; step++ {
		slower := math.Pow(10, -nines*step/steps)
		if slower*float64(h.Count()) < 1 {
			break
		}
		points = append(points, Point{step / steps, h.At(max(1, 100-100*slower))})
	}
	return points
}

// WriteSVG plots latency by percentile.
func WriteSVG(w io.Writer, title string, series ...Series) error {
	var lines []Line
	for i, one := range series {
		lines = append(lines, Line{one.Name, Pen{Colour: i}, one.Percentiles()})
	}
	return PercentilePlot(title, lines).WriteSVG(w)
}

// The frame of a plot; its legend is to the right.
const frameLeft, frameTop, frameWidth, frameHeight = 70.0, 50.0, 640.0, 340.0

// WriteSVG draws the plot.
func (p Plot) WriteSVG(w io.Writer) error {
	var latencies []time.Duration
	for _, line := range p.Lines {
		for _, point := range line.Points {
			latencies = append(latencies, point.Latency)
		}
	}
	c := canvas{scale: scaleOver(latencies)}
	c.printf(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 920 450" font-family="sans-serif" font-size="13">`)
	c.printf(`<rect width="920" height="450" fill="#fff"/><text x="%g" y="28" font-size="16">%s</text>`, frameLeft, html.EscapeString(p.Title))
	c.axes(p.XLabel, p.Ticks)
	for i, line := range p.Lines {
		c.curve(line, p.Dots)
		c.legend(i, line)
	}
	c.printf("</svg>")
	_, err := io.WriteString(w, c.svg.String())
	return err
}

type canvas struct {
	scale scale
	svg   strings.Builder
}

func (c *canvas) printf(format string, args ...any) { fmt.Fprintf(&c.svg, format+"\n", args...) }

func (c *canvas) place(p Point) (x, y float64) {
	return frameLeft + frameWidth*p.X, frameTop + frameHeight*(1-c.scale.of(p.Latency))
}

func (c *canvas) text(x, y float64, anchor, text string) {
	c.printf(`<text x="%.1f" y="%.1f" text-anchor="%s">%s</text>`, x, y, anchor, html.EscapeString(text))
}

func (c *canvas) axes(label string, ticks []Tick) {
	for exponent := c.scale.low; exponent <= c.scale.high; exponent++ {
		x, y := c.place(Point{0, power(exponent)})
		c.printf(`<path d="M%.1f %.1fh%g" stroke="#ddd"/>`, x, y, frameWidth)
		c.text(x-8, y+4, "end", power(exponent).String())
	}
	for _, tick := range ticks {
		x, y := c.place(Point{tick.X, power(c.scale.low)})
		c.printf(`<path d="M%.1f %.1fV%g" stroke="#ddd"/>`, x, y, frameTop)
		c.text(x, y+22, "middle", tick.Label)
	}
	c.text(frameLeft+frameWidth/2, frameTop+frameHeight+46, "middle", label)
}

func (c *canvas) curve(line Line, dots bool) {
	var path []string
	for _, point := range line.Points {
		x, y := c.place(point)
		path = append(path, fmt.Sprintf("%.1f,%.1f", x, y))
		if dots {
			c.printf(`<circle cx="%.1f" cy="%.1f" r="3.5" fill="%s"/>`, x, y, line.Pen.colour())
		}
	}
	c.printf(`<polyline %s points="%s"/>`, line.Pen.attributes(), strings.Join(path, " "))
}

func (c *canvas) legend(row int, line Line) {
	x, y := frameLeft+frameWidth+20, frameTop+8+20*float64(row)
	c.printf(`<path d="M%g %gh32" %s/>`, x, y, line.Pen.attributes())
	c.text(x+40, y+4, "start", line.Name)
}
