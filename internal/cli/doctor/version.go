package doctor

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/podspec"
)

// checkVersion says how the pool's runner stays current. The status check reports a version that GitHub will refuse.
func (e *examination) checkVersion(pod *corev1.Pod) {
	e.ok("version", "%s", describeVersion(e.gar, podspec.RunnerOf(pod).Image))
}

func describeVersion(gar *v1alpha1.GithubActionRunner, image string) string {
	seen := "The operator has seen no runner version yet."
	if version := gar.Status.RunnerVersion; version != "" {
		seen = fmt.Sprintf("The runners have version %s.", version)
	}
	const rule = "GitHub refuses a runner 30 days after the next release"
	switch from := gar.Spec.RunnerFrom; {
	case from != "" && podspec.IsFixedImage(from):
		return fmt.Sprintf("%s spec.runnerFrom names one release, and %s: keep it current, or use a moving tag.", seen, rule)
	case from != "":
		return fmt.Sprintf("%s Each new pod copies the runner from %s.", seen, from)
	case podspec.IsGitHubsImage(image) && !podspec.IsFixedImage(image):
		return fmt.Sprintf("%s Each new pod has the runner of %s.", seen, image)
	default:
		return fmt.Sprintf("%s It is the one in %s, and %s. To need no new image for that, set spec.runnerFrom to %s.",
			seen, image, rule, podspec.LatestRunner)
	}
}
