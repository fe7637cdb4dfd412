package render

import (
	"strings"
	"testing"
)

func TestRenderChecksIdleWindow(t *testing.T) {
	renderer, err := New(Options{RunnerImage: "runner"})
	if err != nil {
		t.Fatal(err)
	}
	for scaling, want := range map[string]string{
		"scaleSet: {}, idleWindow: 0s, idleRunners: 5": "idleWindow must be above zero",
		"scaleSet: {}, idleWindow: 1d, idleRunners: 5": "no unit for days",
		"scaleSet: {}, idleWindow: 1h":                 "has no effect while idleRunners is 0",
		"idleWindow: 1h":                               "has no effect while idleRunners is 1",
		"idleWindow: 1h, idleRunners: 2":               "",
		"queue: {}, idleWindow: 1h, idleRunners: 1":    "",
		"queue: {}, idleWindow: 1h, schedules: [{name: day, start: '@daily', duration: 8h, idleRunners: 5}]": "",
	} {
		if _, said := renderArmPool(t, renderer, "scaling: {"+scaling+"}"); !strings.Contains(said, want) || want == "" && said != "" {
			t.Errorf("for %s, render says %q, want %q", scaling, said, want)
		}
	}
}
