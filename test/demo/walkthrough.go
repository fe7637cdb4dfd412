package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/podspec"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/fakerunner"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

// walkthrough takes one pool from its creation to its deletion.
type walkthrough struct {
	*demo
	// name is namespace/name.
	name string
	// pool is the pool as it was first stored.
	pool *v1alpha1.GithubActionRunner

	began       time.Time
	lastRow     row
	lastRowAt   time.Time
	earlierJobs int
}

// step is one part of a walkthrough.
type step func(*walkthrough, context.Context) error

var (
	burstSteps = []step{(*walkthrough).start, (*walkthrough).burst, (*walkthrough).shrink, (*walkthrough).loseJob, (*walkthrough).listJobs, (*walkthrough).end}
	allSteps   = []step{
		(*walkthrough).start, (*walkthrough).grow, (*walkthrough).rollOut, (*walkthrough).runOnNewImage, (*walkthrough).shrink,
		(*walkthrough).listJobs, (*walkthrough).end,
	}
)

// walkThrough applies a pool and takes it through the steps.
func (d *demo) walkThrough(ctx context.Context, object *unstructured.Unstructured, steps []step) (err error) {
	w := &walkthrough{demo: d, began: time.Now(), earlierJobs: d.GitHub.JobCounts().Succeeded}
	if err := d.ApplyObject(ctx, object); err != nil {
		return err
	}
	w.name = client.ObjectKeyFromObject(object).String()
	if w.pool, err = d.Pool(ctx, w.name); err != nil {
		return err
	}
	d.printf(heading)
	for _, step := range steps {
		if err := step(w, ctx); err != nil {
			return err
		}
		if err := w.pause(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (w *walkthrough) caption(format string, args ...any) { w.printf("> "+format, args...) }

// sizeFor returns how many runners the pool should have for so many jobs.
func (w *walkthrough) sizeFor(jobs int) int {
	spec, idle := w.pool.Spec, 1
	if hasDemandSource(&spec) {
		idle = 0
	}
	if spec.Scaling != nil && spec.Scaling.IdleRunners != nil {
		idle = *spec.Scaling.IdleRunners
	}
	return min(max(jobs+idle, *spec.MinRunners), spec.MaxRunners)
}

func hasDemandSource(spec *v1alpha1.GithubActionRunnerSpec) bool {
	return spec.UsesScaleSet() || spec.UsesQueue()
}

// capacity returns how many of the wanted jobs the pool can come to run at once.
func (w *walkthrough) capacity(wanted int) int {
	if !hasDemandSource(&w.pool.Spec) && w.sizeFor(w.sizeFor(0)) == w.sizeFor(0) {
		return min(wanted, w.sizeFor(0))
	}
	return min(wanted, w.pool.Spec.MaxRunners)
}

func (w *walkthrough) start(ctx context.Context) error {
	size := w.sizeFor(0)
	w.caption("The pool is applied. With no jobs, it keeps %s.", count(size, "runner"))
	if w.capacity(1) == 0 {
		return fmt.Errorf("pool %s can never run a job: with no source of demand, raise minRunners or scaling.idleRunners", w.pool.Name)
	}
	return w.watch(ctx, "the pool to be ready", func(v view) bool { return v.settledAt(size) })
}

// pause gives a person time to read.
func (w *walkthrough) pause(ctx context.Context) error {
	end := time.Now().Add(1500 * time.Millisecond)
	return w.watch(ctx, "a pause to end", func(view) bool { return time.Now().After(end) })
}

func (w *walkthrough) burst(ctx context.Context) error {
	return w.startJobs(ctx, 8, "%s arrive at once.")
}

func (w *walkthrough) grow(ctx context.Context) error {
	return w.startJobs(ctx, w.capacity(w.sizeFor(0)+2), "GitHub queues %s.")
}

func (w *walkthrough) runOnNewImage(ctx context.Context) error {
	return w.startJobs(ctx, w.capacity(w.sizeFor(0)+2), "The new image takes %s.")
}

// startJobs queues jobs that last until a later step ends them.
func (w *walkthrough) startJobs(ctx context.Context, n int, caption string) error {
	size, effect := w.sizeFor(n), "The pool holds its size."
	if size > w.sizeFor(0) {
		effect = fmt.Sprintf("The pool grows to %d.", size)
	}
	w.caption(caption+" %s", count(n, "job"), effect)
	for i := range n {
		w.GitHub.QueueJob(w.job(fmt.Sprintf("test (%d)", i+1)))
	}
	return w.watch(ctx, "every job to run", func(v view) bool { return v.running == n && v.settledAt(size) && v.pool.Status.Busy == n })
}

func (w *walkthrough) rollOut(ctx context.Context) error {
	old := runnerImage(w.pool)
	image := nextImage(old)
	fakerunner.RegisterImage(image, fakerunner.KindOf(old))
	w.caption("The image changes to %s. Busy runners keep their jobs.", image)
	if err := w.EditPool(ctx, w.name, func(pool *v1alpha1.GithubActionRunner) { runnerOf(pool).Image = image }); err != nil {
		return err
	}
	changed := time.Now()
	err := w.watch(ctx, "the pool to see the change", func(v view) bool {
		return v.pool != nil && v.pool.Status.ObservedGeneration == v.pool.Generation && v.pool.Status.Ready == v.pods &&
			time.Since(changed) > 3*time.Second
	})
	if err != nil {
		return err
	}

	w.caption("The jobs finish, and the old runners go.")
	w.GitHub.ReleaseAll()
	return w.watch(ctx, "every pod to have the new image", func(v view) bool {
		outdated := slices.ContainsFunc(v.allPods, func(pod *corev1.Pod) bool { return rig.RunnerContainer(&pod.Spec).Image != image })
		return !outdated && v.running == 0 && v.pool != nil && v.pool.Status.Ready >= w.sizeFor(0) && v.pool.Status.Busy == 0
	})
}

func (w *walkthrough) shrink(ctx context.Context) error {
	size := w.sizeFor(0)
	w.caption("The jobs finish, and the pool returns to %s.", count(size, "runner"))
	w.GitHub.ReleaseAll()
	return w.watch(ctx, "the pool to shrink", func(v view) bool { return v.running == 0 && v.settledAt(size) && v.pool.Status.Busy == 0 })
}

func (w *walkthrough) end(ctx context.Context) error {
	w.caption("The pool is deleted.")
	if err := w.DeletePool(ctx, w.name); err != nil {
		return err
	}
	if err := w.watch(ctx, "the pool to go", func(v view) bool { return v.pool == nil && v.pods == 0 }); err != nil {
		return err
	}
	if err := w.WaitUntilNothingLeft(ctx); err != nil {
		return err
	}
	w.caption("Nothing is left: no pod, Secret or disruption budget, and no runner or scale set at GitHub.")
	return nil
}

// job returns a job that this pool should serve.
func (w *walkthrough) job(name string) fakegithub.JobSpec {
	job := fakegithub.JobSpec{
		Repository: repositoriesOf(&w.pool.Spec)[0], Workflow: "build", Name: name, Group: w.pool.Spec.RunnerGroup, Labels: podspec.Labels(w.pool), Hold: true,
	}
	// A runner that registers itself has the labels that its image gives it.
	if runners := w.GitHub.Runners(); len(runners) > 0 && !hasDemandSource(&w.pool.Spec) {
		job.Labels, job.Group = runners[0].Labels, ""
	}
	return job
}

// nextImage returns the image under another tag.
func nextImage(image string) string {
	const latest = ":2.336.0"
	name, _, _ := strings.Cut(image, "@")
	if colon := strings.LastIndexByte(name, ':'); colon > strings.LastIndexByte(name, '/') {
		name = name[:colon]
	}
	if fakerunner.KindOf(image) == fakerunner.Official && name+latest != image {
		return name + latest
	}
	if name+":next" == image {
		return image + "-2"
	}
	return name + ":next"
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
