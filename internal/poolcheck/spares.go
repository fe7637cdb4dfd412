package poolcheck

import (
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

// idleWindow finds a window that idleRunners leaves nothing to choose.
func (c *checker) idleWindow() {
	spec := &c.gar.Spec
	if spec.Scaling == nil || spec.Scaling.IdleWindow == "" {
		return
	}
	// A pool with no source of demand always keeps one spare.
	least := 1
	if spec.UsesScaleSet() || spec.UsesQueue() {
		least = 0
	}
	most := ptr.Deref(spec.Scaling.IdleRunners, least)
	for _, schedule := range spec.Scaling.Schedules {
		most = max(most, ptr.Deref(schedule.IdleRunners, 0))
	}
	if most <= least {
		c.warnf(field.NewPath("spec", "scaling", "idleWindow"), "has no effect while idleRunners is %d: "+
			"set scaling.idleRunners to the most spare runners that the pool may keep, such as 10", most)
	}
}
