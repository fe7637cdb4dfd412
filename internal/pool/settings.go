package pool

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/schedule"
)

// ShortestPeriod is the least time between two reads of GitHub at rest.
const ShortestPeriod = time.Second

// maxTemplateBytes is far above real use. Every pod repeats its template, in etcd and in each watch.
const maxTemplateBytes = 256 << 10

// Settings is a pool's spec as the decisions need it: parsed, with defaults.
type Settings struct {
	Size      Size
	Schedules schedule.Set
	// BadSchedule names a schedule that was left out. The pool works on without it.
	BadSchedule *problem.Problem

	// HasSource is set for a pool with a source of demand, and SharesJobs if other pools may count the same jobs.
	HasSource, SharesJobs bool
	Suspend               bool
	NewestFirst           bool
	// Standby is set while the pool leaves its scale set to another owner. Suspend is then set too.
	Standby bool
	// Canary is set for a pool whose every spec must bring a runner online, even at zero.
	Canary bool
	// OneJob is set for a pool whose runners are used up by one job.
	OneJob bool
	// BlocksEviction is set for a pool with a PodDisruptionBudget.
	BlocksEviction bool

	MinTTL         time.Duration
	Period         time.Duration
	ScaleDownDelay time.Duration
	DrainTimeout   time.Duration
	StartTimeout   time.Duration
	CacheMaxAge    time.Duration
	// FallbackAfter is zero for a pool with no fallback, and YieldAfter for one that does not yield.
	FallbackAfter, YieldAfter time.Duration
	// IdleWindow is zero for a pool that always keeps Size.Idle spares.
	IdleWindow time.Duration
}

// ParseSettings reads a stored pool. An older CRD checks little, so the error names every error that would make
// the pool's size or its runners wrong. The settings then hold defaults in those places, enough to clean up by.
func ParseSettings(gar *v1alpha1.GithubActionRunner) (Settings, error) {
	spec := &gar.Spec
	scaling := ptr.Deref(spec.Scaling, v1alpha1.Scaling{})
	errs := contradictions(gar)
	duration := func(field string, value v1alpha1.Duration, fallback time.Duration) time.Duration {
		parsed, err := value.Parse(fallback)
		if err != nil {
			errs = append(errs, fmt.Sprintf("spec.%s: %v", field, err))
		}
		return parsed
	}

	s := Settings{
		Size:           Size{Min: ptr.Deref(spec.MinRunners, v1alpha1.DefaultMinRunners), Max: spec.MaxRunners},
		HasSource:      spec.UsesScaleSet() || spec.UsesQueue(),
		SharesJobs:     spec.UsesQueue(),
		Suspend:        spec.Suspend || spec.OnStandby(),
		Standby:        spec.OnStandby(),
		BlocksEviction: ptr.Deref(spec.DisruptionBudget, true),
		Canary:         spec.UsesCanary(),
		OneJob:         spec.Ephemeral,
		NewestFirst:    spec.DeletionOrder == v1alpha1.MostRecent,
		MinTTL:         duration("minTtl", spec.MinTTL, 0),
		ScaleDownDelay: duration("scaling.scaleDownDelay", scaling.ScaleDownDelay, v1alpha1.DefaultScaleDownDelay),
		IdleWindow:     duration("scaling.idleWindow", scaling.IdleWindow, 0),
		DrainTimeout:   duration("drainTimeout", spec.DrainTimeout, v1alpha1.DefaultDrainTimeout),
		StartTimeout:   duration("startTimeout", spec.StartTimeout, v1alpha1.DefaultStartTimeout),
		CacheMaxAge:    duration("cache.maxAge", ptr.Deref(spec.Cache, v1alpha1.Cache{}).MaxAge, v1alpha1.DefaultCacheMaxAge),
		Period: max(ShortestPeriod,
			duration("reconciliationPeriod", spec.ReconciliationPeriod, v1alpha1.DefaultReconciliationPeriod)),
	}
	if spec.Fallback != nil {
		s.FallbackAfter = max(duration("fallback.after", spec.Fallback.After, v1alpha1.DefaultFallbackAfter), ShortestPeriod)
	}
	if spec.UsesScaleSet() {
		s.YieldAfter = duration("scaling.yieldAfter", scaling.YieldAfter, 0)
	}
	if !s.HasSource {
		s.Size.Idle = 1
	}
	s.Size.Idle = ptr.Deref(scaling.IdleRunners, s.Size.Idle)

	schedules, err := schedule.Parse(scaling.Schedules)
	s.Schedules, s.BadSchedule = schedules, problem.From(err, v1alpha1.ReasonInvalidSchedule)

	if len(errs) > 0 {
		return s, problem.New(v1alpha1.ReasonInvalidSpec,
			"%s. The pool keeps the runners it has until this is fixed.", strings.Join(errs, "; "))
	}
	return s, nil
}

func contradictions(gar *v1alpha1.GithubActionRunner) []string {
	spec := &gar.Spec
	var found []string
	if least := ptr.Deref(spec.MinRunners, v1alpha1.DefaultMinRunners); least > spec.MaxRunners {
		found = append(found, fmt.Sprintf(
			"spec.minRunners (%d) exceeds spec.maxRunners (%d): lower minRunners or raise maxRunners", least, spec.MaxRunners))
	}
	if len(gar.Name) > validation.LabelValueMaxLength {
		found = append(found, "metadata.name becomes a pod label: create the pool again with a name of at most 63 characters")
	}
	if spec.UsesScaleSet() && !spec.UsesJIT() {
		found = append(found, "spec.scaling.scaleSet needs JIT runners: set ephemeral: true")
	}
	if spec.Fallback != nil && spec.Fallback.DecodeError != "" {
		found = append(found, "spec.fallback cannot be read: "+spec.Fallback.DecodeError)
	}
	if encoded, _ := json.Marshal(spec.PodTemplateSpec); len(encoded) > maxTemplateBytes {
		found = append(found, "spec.podTemplateSpec is larger than the limit of 256 KiB: move scripts and files into a ConfigMap or the image")
	}
	return found
}
