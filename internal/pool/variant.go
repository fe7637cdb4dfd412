package pool

import "github.com/runneroperator/runner-operator/internal/runner"

// create plans a new pod of the spec with this hash, and chooses the rest of its variant.
func (d *decision) create(rule, hash string) {
	variant := runner.Variant{Hash: hash}
	rule = d.place(&variant, rule)
	lease, ready := d.lease(rule)
	if !ready {
		return
	}
	d.startsInFlight++
	d.plan.Actions = append(d.plan.Actions, runner.Action{Type: runner.Create, Rule: rule, Variant: variant, Lease: lease})
}
