package poolcheck

import "k8s.io/apimachinery/pkg/util/validation/field"

// rerun finds a pool that cannot tell which job a lost runner had. One repository's runs can be searched for it.
func (c *checker) rerun() {
	if spec := &c.gar.Spec; spec.Rerun != nil && spec.Repository == "" && !spec.UsesScaleSet() && !spec.UsesQueue() {
		c.warnf(field.NewPath("spec", "rerun"), "misses lost jobs, because no source of demand says which job a runner has: "+
			"set scaling.scaleSet or scaling.queue")
	}
}
