package poolcheck

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const (
	required  = "requiredDuringSchedulingIgnoredDuringExecution"
	preferred = "preferredDuringSchedulingIgnoredDuringExecution"
)

func (c *checker) placement(at *field.Path, spec *corev1.PodSpec) {
	c.labels(at.Child("nodeSelector"), spec.NodeSelector)
	for i, toleration := range spec.Tolerations {
		c.toleration(at.Child("tolerations").Index(i), toleration)
	}
	for i, spread := range spec.TopologySpreadConstraints {
		at := at.Child("topologySpreadConstraints").Index(i)
		oneOf(c, at.Child("whenUnsatisfiable"), spread.WhenUnsatisfiable, "DoNotSchedule", "ScheduleAnyway")
		c.selector(at.Child("labelSelector"), spread.LabelSelector)
		if spread.TopologyKey == "" {
			c.errorf(at.Child("topologyKey"), "is missing: give a node's label, such as %s", corev1.LabelTopologyZone)
		}
		if spread.MaxSkew < 1 {
			c.errorf(at.Child("maxSkew"), "is not above zero: use 1 or more")
		}
	}
	if spec.Affinity == nil {
		return
	}
	at = at.Child("affinity")
	if a := spec.Affinity.NodeAffinity; a != nil {
		c.nodeAffinity(at.Child("nodeAffinity"), a)
	}
	if a := spec.Affinity.PodAffinity; a != nil {
		c.podAffinity(at.Child("podAffinity"), *a)
	}
	if a := spec.Affinity.PodAntiAffinity; a != nil {
		c.podAffinity(at.Child("podAntiAffinity"), corev1.PodAffinity(*a))
	}
}

func (c *checker) toleration(at *field.Path, t corev1.Toleration) {
	oneOf(c, at.Child("operator"), t.Operator, "Equal", "Exists", "Lt", "Gt")
	oneOf(c, at.Child("effect"), t.Effect, "NoSchedule", "PreferNoSchedule", "NoExecute")
	if t.Key != "" {
		c.labelKey(at.Child("key"), t.Key)
	}
	switch exists := t.Operator == corev1.TolerationOpExists; {
	case exists && t.Value != "":
		c.errorf(at, "has a value and the operator Exists: remove the value, or use Equal")
	case !exists && t.Key == "":
		c.errorf(at, "has no key: give one, or use the operator Exists to tolerate every taint")
	case t.TolerationSeconds != nil && t.Effect != corev1.TaintEffectNoExecute:
		c.errorf(at, "has tolerationSeconds without the effect NoExecute: remove tolerationSeconds")
	case t.Operator == "" || t.Operator == corev1.TolerationOpEqual:
		c.labelValue(at.Child("value"), t.Value)
	}
}

func (c *checker) nodeAffinity(at *field.Path, affinity *corev1.NodeAffinity) {
	if selector := affinity.RequiredDuringSchedulingIgnoredDuringExecution; selector != nil {
		at := at.Child(required, "nodeSelectorTerms")
		if len(selector.NodeSelectorTerms) == 0 {
			c.errorf(at, "is empty: add a term, or remove the affinity")
		}
		for i, term := range selector.NodeSelectorTerms {
			c.nodeTerm(at.Index(i), term)
		}
	}
	for i, term := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
		c.weight(at.Child(preferred).Index(i), term.Weight)
		c.nodeTerm(at.Child(preferred).Index(i).Child("preference"), term.Preference)
	}
}

func (c *checker) nodeTerm(at *field.Path, term corev1.NodeSelectorTerm) {
	for i, expression := range term.MatchExpressions {
		at := at.Child("matchExpressions").Index(i)
		oneOf(c, at.Child("operator"), expression.Operator, "In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt")
		c.expression(at, expression.Key, string(expression.Operator), expression.Values)
	}
}

func (c *checker) podAffinity(at *field.Path, affinity corev1.PodAffinity) {
	check := func(at *field.Path, term corev1.PodAffinityTerm) {
		c.labelKey(at.Child("topologyKey"), term.TopologyKey)
		c.selector(at.Child("labelSelector"), term.LabelSelector)
	}
	for i, term := range affinity.RequiredDuringSchedulingIgnoredDuringExecution {
		check(at.Child(required).Index(i), term)
	}
	for i, term := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
		c.weight(at.Child(preferred).Index(i), term.Weight)
		check(at.Child(preferred).Index(i).Child("podAffinityTerm"), term.PodAffinityTerm)
	}
}

func (c *checker) selector(at *field.Path, selector *metav1.LabelSelector) {
	if selector == nil {
		return
	}
	c.labels(at.Child("matchLabels"), selector.MatchLabels)
	for i, expression := range selector.MatchExpressions {
		at := at.Child("matchExpressions").Index(i)
		oneOf(c, at.Child("operator"), expression.Operator, "In", "NotIn", "Exists", "DoesNotExist")
		c.expression(at, expression.Key, string(expression.Operator), expression.Values)
	}
}

func (c *checker) expression(at *field.Path, key, operator string, values []string) {
	c.labelKey(at.Child("key"), key)
	switch {
	case (operator == "In" || operator == "NotIn") && len(values) == 0:
		c.errorf(at, "has the operator %s and no values: list some, or use Exists or DoesNotExist", operator)
	case (operator == "Exists" || operator == "DoesNotExist") && len(values) > 0:
		c.errorf(at, "has values, which the operator %s does not take: remove them, or use In or NotIn", operator)
	}
}

func (c *checker) weight(term *field.Path, weight int32) {
	if weight < 1 || weight > 100 {
		c.errorf(term.Child("weight"), "is out of range: use 1 to 100")
	}
}
