package poolcheck

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/runneroperator/runner-operator/internal/podspec"
)

var runnerScript = regexp.MustCompile(`\b(run|config)\.sh\b`)

// runnerFrom finds a copy that cannot be made, or that nothing would start.
func (c *checker) runnerFrom() {
	at, image := field.NewPath("spec", "runnerFrom"), c.gar.Spec.RunnerFrom
	if image == "" {
		return
	}
	if hasCapitalInName(image) {
		c.warnf(at, "has a capital letter in its name, so no node can pull it: write all but the tag in lower case")
	}
	if template := c.gar.Spec.PodTemplateSpec; template != nil && startsOwnRunner(template.Spec.Containers, podspec.RunnerContainer(c.pod).Name) {
		c.warnf(at, "puts the runner in %[1]s, but the runner container's command or args name a script elsewhere: "+
			"remove them, or start %[1]s/run.sh", podspec.CopiedHome)
	}
}

func startsOwnRunner(containers []corev1.Container, runner string) bool {
	return slices.ContainsFunc(containers, func(c corev1.Container) bool {
		line := strings.Join(slices.Concat(c.Command, c.Args), " ")
		return c.Name == runner && runnerScript.MatchString(line) && !strings.Contains(line+c.WorkingDir, podspec.CopiedHome)
	})
}
