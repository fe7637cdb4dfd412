package poolcheck

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const (
	// fewBytes is less than any container or volume can use. 512m is half a byte, and 512 is 512 bytes.
	fewBytes = 1 << 20
	// manyCores is more than nearly any node has, and a common number of millicores.
	manyCores = 500
)

// report is errorf or warnf.
type report func(at *field.Path, format string, args ...any)

func (c *checker) resources(at *field.Path, r *corev1.ResourceRequirements) {
	// A wrong unit is the cause of any conflict between the two lists, so it is reported alone.
	before := len(c.findings)
	c.quantities(at.Child("requests"), r.Requests, c.warnf)
	c.quantities(at.Child("limits"), r.Limits, c.errorf)
	if slices.ContainsFunc(c.findings[before:], func(f Finding) bool { return f.Severity == Error }) {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(r.Requests)) {
		request, at := r.Requests[name], at.Child("requests").Key(string(name))
		switch limit, limited := r.Limits[name]; {
		case !canOvercommit(name) && (!limited || request.Cmp(limit) != 0):
			c.errorf(at, "needs a limit of the same size: set limits.%s to %s", name, &request)
		case limited && request.Cmp(limit) > 0:
			c.errorf(at, "is %s, above its limit of %s: lower the request or raise the limit", &request, &limit)
		}
	}
}

// quantities checks requests or limits. A tiny request only misleads the scheduler, but no container runs under a
// tiny limit.
func (c *checker) quantities(at *field.Path, list corev1.ResourceList, tooSmall report) {
	for _, name := range slices.Sorted(maps.Keys(list)) {
		switch quantity, at := list[name], at.Key(string(name)); {
		case quantity.Sign() < 0:
			c.errorf(at, "is negative: give zero or more")
		case name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage:
			c.bytes(at, quantity, tooSmall)
		case name == corev1.ResourceCPU:
			if quantity.CmpInt64(manyCores) >= 0 {
				c.warnf(at, "is %s whole cores: for thousandths of a core, end the number with a lowercase m", &quantity)
			}
		case strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix):
		case !strings.Contains(string(name), "/"):
			c.errorf(at, "is not a resource of containers: use cpu, memory, ephemeral-storage, or a full name such as nvidia.com/gpu")
		case !canOvercommit(name) && quantity.MilliValue()%1000 != 0:
			c.errorf(at, "is a fraction of a device: give a whole number")
		}
	}
}

func (c *checker) bytes(at *field.Path, quantity resource.Quantity, tooSmall report) {
	if quantity.Sign() <= 0 || quantity.CmpInt64(fewBytes) >= 0 {
		return
	}
	if number, milli := strings.CutSuffix(quantity.String(), "m"); milli {
		tooSmall(at, "is %s, and m means thousandths of a byte: write %sMi", &quantity, number)
		return
	}
	tooSmall(at, "is only %d bytes: add a unit such as Mi or Gi", quantity.Value())
}

// canOvercommit reports whether a resource's request may be below its limit. That of a device or of huge pages may not.
func canOvercommit(name corev1.ResourceName) bool {
	native := !strings.Contains(string(name), "/") || strings.Contains(string(name), corev1.ResourceDefaultNamespacePrefix)
	return native && !strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)
}
