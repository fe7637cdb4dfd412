package render

import (
	"github.com/runneroperator/runner-operator/internal/cli/manifest"
)

// droppedFields warns of each field that turns a feature on by being there, but has no value. It reads the file,
// because such a field is gone before the pool is stored.
func droppedFields(object *manifest.Node) []manifest.Diagnostic {
	var diagnostics []manifest.Diagnostic
	for _, path := range [][]string{{"docker"}, {"kubernetesJobs"}, {"scaling", "scaleSet"}, {"scaling", "queue"}} {
		if node := object.Get("spec").Get(path...); node != nil && node.Absent() {
			diagnostics = append(diagnostics, node.Diagnosticf(manifest.Warning,
				"has no value, so it is dropped when the pool is applied: write %s: {} to turn it on, or remove the line", node.Key))
		}
	}
	return diagnostics
}
