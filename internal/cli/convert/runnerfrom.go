package convert

import (
	"github.com/runneroperator/runner-operator/internal/cli/manifest"
	"github.com/runneroperator/runner-operator/internal/podspec"
)

// suggestRunnerFrom tells of runnerFrom where the image is the team's own and the runner cannot update itself. The
// pool does not get it unasked, because it changes how the runner starts.
func (c *converter) suggestRunnerFrom(d *draft, source *manifest.Node) {
	runner := findContainer(&d.Spec.PodTemplateSpec.Spec, runnerContainer)
	if source == nil || runner == nil || runner.Image == "" || podspec.IsGitHubsImage(runner.Image) || !d.Spec.UsesScaleSet() {
		return
	}
	c.note(source, "the runner is the one in %s, which needs a rebuild within 30 days of each runner release, as under ARC. "+
		"To end that, set runnerFrom: %s in the pool, and remove launch and the runner's command.", runner.Image, podspec.LatestRunner)
}
