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

// story is the life of one pool.
type story struct {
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

// scene is one step of a story.
type scene func(*story, context.Context) error

var (
	burstStory = []scene{(*story).start, (*story).burst, (*story).shrink, (*story).end}
	wholeStory = []scene{(*story).start, (*story).grow, (*story).roll, (*story).work, (*story).shrink, (*story).end}
)

// tell applies a pool and takes it through the scenes.
func (d *demo) tell(ctx context.Context, object *unstructured.Unstructured, scenes []scene) (err error) {
	s := &story{demo: d, began: time.Now(), earlierJobs: d.GitHub.JobCounts().Succeeded}
	if err := d.ApplyObject(ctx, object); err != nil {
		return err
	}
	s.name = client.ObjectKeyFromObject(object).String()
	if s.pool, err = d.Pool(ctx, s.name); err != nil {
		return err
	}
	d.say(heading)
	for _, scene := range scenes {
		if err := scene(s, ctx); err != nil {
			return err
		}
		if err := s.pause(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s *story) caption(format string, args ...any) { s.say("> "+format, args...) }

// sizeFor returns how many runners the pool should have for so many jobs.
func (s *story) sizeFor(jobs int) int {
	spec, idle := s.pool.Spec, 1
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
func (s *story) capacity(wanted int) int {
	if !hasDemandSource(&s.pool.Spec) && s.sizeFor(s.sizeFor(0)) == s.sizeFor(0) {
		return min(wanted, s.sizeFor(0))
	}
	return min(wanted, s.pool.Spec.MaxRunners)
}

func (s *story) start(ctx context.Context) error {
	size := s.sizeFor(0)
	s.caption("The pool is applied. With no jobs, it keeps %s.", count(size, "runner"))
	if s.capacity(1) == 0 {
		return fmt.Errorf("pool %s can never run a job: with no source of demand, raise minRunners or scaling.idleRunners", s.pool.Name)
	}
	return s.follow(ctx, "the pool to be ready", func(v view) bool { return v.settledAt(size) })
}

// pause gives a person time to read.
func (s *story) pause(ctx context.Context) error {
	end := time.Now().Add(1500 * time.Millisecond)
	return s.follow(ctx, "a pause to end", func(view) bool { return time.Now().After(end) })
}

func (s *story) burst(ctx context.Context) error { return s.startJobs(ctx, 8, "%s arrive at once.") }

func (s *story) grow(ctx context.Context) error {
	return s.startJobs(ctx, s.capacity(s.sizeFor(0)+2), "GitHub queues %s.")
}

func (s *story) work(ctx context.Context) error {
	return s.startJobs(ctx, s.capacity(s.sizeFor(0)+2), "The new image takes %s.")
}

// startJobs queues jobs that last until a later scene ends them.
func (s *story) startJobs(ctx context.Context, n int, caption string) error {
	size, effect := s.sizeFor(n), "The pool holds its size."
	if size > s.sizeFor(0) {
		effect = fmt.Sprintf("The pool grows to %d.", size)
	}
	s.caption(caption+" %s", count(n, "job"), effect)
	s.GitHub.QueueJobs(n, s.job())
	return s.follow(ctx, "every job to run", func(v view) bool { return v.running == n && v.settledAt(size) && v.pool.Status.Busy == n })
}

func (s *story) roll(ctx context.Context) error {
	old := runnerImage(s.pool)
	image := nextImage(old)
	fakerunner.RegisterImage(image, fakerunner.KindOf(old))
	s.caption("The image changes to %s. Busy runners keep their jobs.", image)
	if err := s.EditPool(ctx, s.name, func(pool *v1alpha1.GithubActionRunner) { runnerOf(pool).Image = image }); err != nil {
		return err
	}
	changed := time.Now()
	err := s.follow(ctx, "the pool to see the change", func(v view) bool {
		return v.pool != nil && v.pool.Status.ObservedGeneration == v.pool.Generation && v.pool.Status.Ready == v.pods &&
			time.Since(changed) > 3*time.Second
	})
	if err != nil {
		return err
	}

	s.caption("The jobs finish, and the old runners go.")
	s.GitHub.ReleaseAll()
	return s.follow(ctx, "every pod to have the new image", func(v view) bool {
		outdated := slices.ContainsFunc(v.allPods, func(pod *corev1.Pod) bool { return rig.RunnerContainer(&pod.Spec).Image != image })
		return !outdated && v.running == 0 && v.pool != nil && v.pool.Status.Ready >= s.sizeFor(0) && v.pool.Status.Busy == 0
	})
}

func (s *story) shrink(ctx context.Context) error {
	size := s.sizeFor(0)
	s.caption("The jobs finish, and the pool returns to %s.", count(size, "runner"))
	s.GitHub.ReleaseAll()
	return s.follow(ctx, "the pool to shrink", func(v view) bool { return v.running == 0 && v.settledAt(size) && v.pool.Status.Busy == 0 })
}

func (s *story) end(ctx context.Context) error {
	s.caption("The pool is deleted.")
	if err := s.DeletePool(ctx, s.name); err != nil {
		return err
	}
	if err := s.follow(ctx, "the pool to go", func(v view) bool { return v.pool == nil && v.pods == 0 }); err != nil {
		return err
	}
	if err := s.WaitUntilNothingLeft(ctx); err != nil {
		return err
	}
	s.caption("Nothing is left: no pod, Secret or disruption budget, and no runner or scale set at GitHub.")
	return nil
}

// job returns a job that this pool should serve.
func (s *story) job() fakegithub.JobSpec {
	job := fakegithub.JobSpec{Repository: repositoriesOf(&s.pool.Spec)[0], Group: s.pool.Spec.RunnerGroup, Labels: podspec.Labels(s.pool), Hold: true}
	// A runner that registers itself has the labels that its image gives it.
	if runners := s.GitHub.Runners(); len(runners) > 0 && !hasDemandSource(&s.pool.Spec) {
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
