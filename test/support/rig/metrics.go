package rig

import (
	"context"
	"strings"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// Metrics is one scrape of an operator.
type Metrics struct {
	// Text is the page as it was served.
	Text    string
	Samples model.Vector
}

// Metrics scrapes the operator.
func (o *Operator) Metrics(ctx context.Context) (Metrics, error) {
	text, err := fetch(ctx, "http://"+o.MetricsAddr+"/metrics")
	if err != nil {
		return Metrics{}, err
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(text))
	if err != nil {
		return Metrics{}, err
	}
	metrics := Metrics{Text: text}
	for _, family := range families {
		samples, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, family)
		if err != nil {
			return Metrics{}, err
		}
		metrics.Samples = append(metrics.Samples, samples...)
	}
	return metrics, nil
}

// Sum adds up the series that have this name and at least these labels, and says whether there is any.
func (m Metrics) Sum(name string, labels map[string]string) (sum float64, found bool) {
	for _, sample := range m.Samples {
		matches := string(sample.Metric[model.MetricNameLabel]) == name
		for label, value := range labels {
			matches = matches && string(sample.Metric[model.LabelName(label)]) == value
		}
		if matches {
			sum, found = sum+float64(sample.Value), true
		}
	}
	return sum, found
}
