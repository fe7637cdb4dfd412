package convert

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/manifest"
)

// autoscaler is a HorizontalRunnerAutoscaler, waiting for its target.
type autoscaler struct {
	object                 *manifest.Node
	namespace              string
	targetKind, targetName string
	used                   bool
}

func (c *converter) addAutoscaler(object *manifest.Node) {
	target := c.enter(object, "spec", "scaleTargetRef")
	c.autoscalers = append(c.autoscalers, &autoscaler{
		object:     object,
		namespace:  cmp.Or(object.Get("metadata", "namespace").String(), c.Namespace),
		targetKind: cmp.Or(read[string](c.tracker, target.Get("kind")), "RunnerDeployment"),
		targetName: read[string](c.tracker, target.Get("name")),
	})
}

// takeAutoscaler returns a pool's autoscaler, or nil. It prefers one in the same namespace to one where either
// names none, as when the files are applied with kubectl -n.
func (c *converter) takeAutoscaler(d *draft) *manifest.Node {
	for _, exact := range []bool{true, false} {
		for _, a := range c.autoscalers {
			sameNamespace := a.namespace == d.Namespace || !exact && (a.namespace == "" || d.Namespace == "")
			if !a.used && sameNamespace && a.targetName == d.Name && a.targetKind == kindOf(d.source) {
				a.used = true
				d.Namespace = cmp.Or(d.Namespace, a.namespace)
				return a.object
			}
		}
	}
	return nil
}

func (c *converter) reportUnusedAutoscalers() {
	for _, a := range c.autoscalers {
		if !a.used {
			c.markHandled(a.object)
			c.warn(a.object, "left out HorizontalRunnerAutoscaler %q: its target, %s %q, is not in the input in that namespace, "+
				"or has another autoscaler. Add the target's file with -f.", a.object.Get("metadata", "name"), a.targetKind, a.targetName)
		}
	}
}

// legacySize sizes a pool by its autoscaler, or else by its replicas.
func (c *converter) legacySize(d *draft, spec *manifest.Node) {
	c.notNeeded(spec.Get("effectiveTime"), "it is a record that ARC's autoscaler keeps.")
	replicas := spec.Get("replicas")
	object := c.takeAutoscaler(d)
	if object == nil && replicas.Absent() {
		d.Spec.MinRunners, d.Spec.MaxRunners = new(1), 1
		c.note(d.source, "pool %q gets one runner, as the input has neither replicas nor an autoscaler for it. If it has an autoscaler, add that file with -f.", d.Name)
		return
	}
	if object == nil {
		c.setSize(d, c.count(replicas, 1), replicas, spec)
		return
	}
	c.notNeeded(replicas, "the autoscaler overrides it.")
	meta := c.objectMeta(object)
	if own := slices.Concat(slices.Sorted(maps.Keys(meta.Labels)), slices.Sorted(maps.Keys(meta.Annotations))); len(own) > 0 {
		c.warn(object.Get("metadata"), "left out the autoscaler's labels and annotations (%s): put them on the pool if you need them.", strings.Join(own, ", "))
	}
	if scaler := c.enter(object, "spec"); scaler != nil {
		c.autoscale(d, scaler)
	}
}

func (c *converter) autoscale(d *draft, spec *manifest.Node) {
	c.setSize(d, c.count(spec.Get("minReplicas"), 1), spec.Get("maxReplicas"), spec)
	c.notNeeded(spec.Get("capacityReservations"), "they are records that ARC's webhook server keeps.")
	c.legacyCredentials(d, spec.Get("githubAPICredentialsFrom"))
	scaling := &v1alpha1.Scaling{Schedules: c.schedules(spec.Get("scheduledOverrides"))}
	d.Spec.Scaling = scaling
	if delay := spec.Get("scaleDownDelaySecondsAfterScaleOut"); !delay.Absent() {
		scaling.ScaleDownDelay = formatDuration(time.Duration(c.count(delay, 0)) * time.Second)
	}
	metrics, triggers := c.items(spec.Get("metrics")), c.items(spec.Get("scaleUpTriggers"))
	for _, metric := range metrics {
		c.metric(d, c.enter(metric))
	}
	for _, trigger := range triggers {
		c.trigger(d, c.enter(trigger))
	}
	switch {
	case len(metrics)+len(triggers) == 0:
		scaling.IdleRunners = new(0)
		c.note(spec, "with no metrics or triggers the pool stays at its minimum, as under ARC. To follow jobs, add scaling.queue: {}.")
	case scaling.Queue == nil && mayReachZero(d):
		c.note(spec, "with a minimum of zero, one idle runner stays, or no job could scale the pool up. To scale to zero, add scaling.queue: {}.")
	}
}

func mayReachZero(d *draft) bool {
	return *d.Spec.MinRunners == 0 || slices.ContainsFunc(d.Spec.Scaling.Schedules, func(s v1alpha1.Schedule) bool {
		return s.MinRunners != nil && *s.MinRunners == 0
	})
}

func (c *converter) metric(d *draft, metric *manifest.Node) {
	if metric == nil {
		return
	}
	scaling := d.Spec.Scaling
	switch kind := read[string](c.tracker, metric.Get("type")); kind {
	case "TotalNumberOfQueuedAndInProgressWorkflowRuns":
		scaling.Queue = cmp.Or(scaling.Queue, &v1alpha1.Queue{})
		for _, repository := range c.items(metric.Get("repositoryNames")) {
			c.pollRepository(d, repository)
		}
	case "PercentageRunnersBusy":
		c.note(metric, "the pool keeps scaling.idleRunners spare runners (1 unless set) on top of the busy ones, rather than a percentage.")
		if step := c.count(metric.Get("scaleUpAdjustment"), 0); step > 0 {
			scaling.IdleRunners = &step
		}
		c.drop(metric.Get("repositoryNames"), "this metric does not read it. To follow these repositories' jobs, list them in scaling.queue.repositories.")
	default:
		c.markHandled(metric)
		c.warn(metric, "left out: ARC has no metric of type %q. To follow jobs, add scaling.queue: {}.", kind)
		return
	}
	for _, key := range []string{"scaleUpThreshold", "scaleUpFactor"} {
		c.drop(metric.Get(key), "a pool grows as soon as a spare runner takes a job. To grow faster, raise scaling.idleRunners or add scaling.queue: {}.")
	}
	for _, key := range []string{"scaleDownThreshold", "scaleDownFactor", "scaleDownAdjustment"} {
		c.drop(metric.Get(key), "a pool sheds its whole surplus after scaling.scaleDownDelay. To keep runners longer, raise that.")
	}
}

// pollRepository adds a repository to the queue, unless the pool's runners could not take its jobs.
func (c *converter) pollRepository(d *draft, source *manifest.Node) {
	spec, full := &d.Spec, read[string](c.tracker, source)
	owner, name, hasOwner := strings.Cut(full, "/")
	if !hasOwner {
		owner, name = spec.Organization, full
	}
	switch {
	case full == "":
	case spec.Enterprise != "" && hasOwner:
		spec.Scaling.Queue.Repositories = append(spec.Scaling.Queue.Repositories, full)
	case spec.Enterprise != "":
		c.drop(source, "an enterprise pool needs the owner of %q too. Add it to scaling.queue.repositories as owner/name.", full)
	case !strings.EqualFold(owner, spec.Organization) || spec.Repository != "" && !strings.EqualFold(name, spec.Repository):
		c.drop(source, "%q is outside the pool's scope, so these runners cannot take its jobs. Give it a pool of its own.", full)
	case spec.Repository == "":
		spec.Scaling.Queue.Repositories = append(spec.Scaling.Queue.Repositories, name)
	}
}

func (c *converter) trigger(d *draft, trigger *manifest.Node) {
	d.Spec.Scaling.Queue = cmp.Or(d.Spec.Scaling.Queue, &v1alpha1.Queue{})
	event := c.enter(trigger, "githubEvent")
	if job := event.Get("workflowJob"); job != nil {
		c.enter(job)
		c.note(job, "becomes scaling.queue, which polls for jobs and needs the permission Actions: read. To react at once, point the webhook at the operator.")
	}
	for _, key := range []string{"checkRun", "pullRequest", "push"} {
		if other := event.Get(key); other != nil {
			c.markHandled(other)
			c.warn(other, "left out: scaling.queue counts the jobs themselves. To react at once, send workflow_job webhooks to the operator.")
		}
	}
	if amount := trigger.Get("amount"); c.count(amount, 1) > 1 {
		c.drop(amount, "each job gets one runner. For spare ones, set scaling.idleRunners.")
	}
	c.notNeeded(trigger.Get("duration"), "a runner is kept for as long as its job is queued or running.")
}
