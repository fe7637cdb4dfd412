package replay

import (
	"fmt"
	"html"
	"math"
	"strings"
)

// Sizes in the plot, in pixels. The axes span plotWidth and plotHeight, inside a panel's margins.
const (
	panelWidth, panelHeight = 450, 370
	plotWidth, plotHeight   = 370, 270
	marginLeft, marginTop   = 56, 46
	panelsInRow             = 2
)

// styles tell the curves apart with and without color. The offsets put each label on its own side of its point.
var styles = []struct {
	color, dashes, anchor string
	dx, dy                float64
}{
	{"#555555", "none", "start", 5, -6},
	{"#c45500", "6 4", "start", 5, -6},
	{"#0060c0", "none", "end", -6, 11},
}

// Plot draws the mean wait against the idle cost as SVG, with a panel for each comparison.
func Plot(comparisons []*Comparison) []byte {
	var svg strings.Builder
	width, height := min(len(comparisons), panelsInRow)*panelWidth, (len(comparisons)+panelsInRow-1)/panelsInRow*panelHeight
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="12">
<title>Mean wait against idle cost</title>
<rect width="%[1]d" height="%[2]d" fill="white"/>
`, width, height)
	for i, c := range comparisons {
		fmt.Fprintf(&svg, "<g transform=\"translate(%d %d)\">\n", i%panelsInRow*panelWidth+marginLeft, i/panelsInRow*panelHeight+marginTop)
		drawPanel(&svg, c)
		svg.WriteString("</g>\n")
	}
	svg.WriteString("</svg>\n")
	return []byte(svg.String())
}

// axis runs from zero to end, with a tick at each step.
type axis struct{ end, step float64 }

func axisTo(most float64) axis {
	most = max(most, 0.01)
	step := math.Pow(10, math.Floor(math.Log10(most)))
	for _, share := range []float64{0.2, 0.5, 1, 2} {
		if most/(step*share) <= 7 {
			step *= share
			break
		}
	}
	return axis{end: most * 1.04, step: step}
}

func (a axis) ticks() (values []float64) {
	for i := 0.0; i*a.step <= a.end; i++ {
		values = append(values, i*a.step)
	}
	return values
}

type panel struct {
	svg        *strings.Builder
	idle, wait axis
}

func (p panel) x(idle float64) float64 { return idle / p.idle.end * plotWidth }

func (p panel) y(seconds float64) float64 { return plotHeight - seconds/p.wait.end*plotHeight }

func (p panel) line(x1, y1, x2, y2 float64, color, dashes string, width float64) {
	fmt.Fprintf(p.svg, `<line x1="%.1f" y1="%.1f" x2="%.1f" y2="%.1f" stroke="%s" stroke-dasharray="%s" stroke-width="%g"/>`+"\n", x1, y1, x2, y2, color, dashes, width)
}

func (p panel) text(x, y float64, anchor, color string, size int, text string) {
	fmt.Fprintf(p.svg, `<text x="%.1f" y="%.1f" text-anchor="%s" fill="%s" font-size="%d">%s</text>`+"\n", x, y, anchor, color, size, html.EscapeString(text))
}

func drawPanel(svg *strings.Builder, c *Comparison) {
	fixed := c.Fixed.Points
	p := panel{svg, axisTo(fixed[len(fixed)-1].Idle), axisTo(fixed[0].MeanWait.Seconds())}
	p.text(plotWidth/2, -20, "middle", "black", 13, c.Title)
	for _, idle := range p.idle.ticks() {
		p.line(p.x(idle), 0, p.x(idle), plotHeight, "#e4e4e4", "none", 1)
		p.text(p.x(idle), plotHeight+18, "middle", "black", 12, fmt.Sprintf("%.4g", idle))
	}
	for _, wait := range p.wait.ticks() {
		p.line(0, p.y(wait), plotWidth, p.y(wait), "#e4e4e4", "none", 1)
		p.text(-6, p.y(wait)+4, "end", "black", 12, fmt.Sprintf("%.4g", wait))
	}
	p.text(plotWidth/2, plotHeight+38, "middle", "black", 12, "Idle time over busy time")
	fmt.Fprintf(svg, `<text transform="translate(-38 %d) rotate(-90)" text-anchor="middle">Mean wait, in seconds</text>`+"\n", plotHeight/2)
	p.line(p.x(c.Reference.Idle), 0, p.x(c.Reference.Idle), plotHeight, "#999999", "2 3", 1)
	for i, curve := range c.curves() {
		p.drawCurve(i, curve)
	}
}

func (p panel) drawCurve(index int, curve Curve) {
	style, legendY := styles[index], float64(16+18*index)
	p.line(plotWidth-130, legendY, plotWidth-104, legendY, style.color, style.dashes, 2)
	p.text(plotWidth-98, legendY+4, "start", style.color, 12, curve.Name)

	var path []string
	labelledX, labelledY := math.Inf(-1), 0.0
	for _, point := range curve.Points {
		if point.Idle > p.idle.end {
			wait, _ := curve.WaitAt(p.idle.end)
			path = append(path, fmt.Sprintf("%d,%.1f", plotWidth, p.y(wait.Seconds())))
			break
		}
		x, y := p.x(point.Idle), p.y(point.MeanWait.Seconds())
		path = append(path, fmt.Sprintf("%.1f,%.1f", x, y))
		fmt.Fprintf(p.svg, `<circle cx="%.1f" cy="%.1f" r="3" fill="%s"/>`+"\n", x, y, style.color)
		const labelRoom = 16
		if math.Hypot(x-labelledX, y-labelledY) > labelRoom {
			p.text(x+style.dx, min(y+style.dy, plotHeight+5), style.anchor, style.color, 10, point.Setting)
			labelledX, labelledY = x, y
		}
	}
	fmt.Fprintf(p.svg, `<polyline points="%s" fill="none" stroke="%s" stroke-dasharray="%s" stroke-width="2"/>`+"\n", strings.Join(path, " "), style.color, style.dashes)
}
