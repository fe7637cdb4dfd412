package pool_test

import (
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/runner"
)

func TestALongLivedRunnerIsReplacedAfterAJobSoThatItsVolumeIsChecked(t *testing.T) {
	for name, tt := range map[string]struct {
		hook runner.Hook
		want []string
	}{
		"with the drain hook":          {runner.DrainHook, []string{"deregister a"}},
		"not with the template's hook": {runner.TemplateHook, nil},
	} {
		t.Run(name, func(t *testing.T) {
			f := newPool(t, pool.Size{Min: 1, Max: 1})
			f.addRunner("a", mounting, func(p *runner.Pod) { p.Hook = tt.hook })
			f.cache(claimOf("a", f.now))
			f.Settings.CacheMaxAge = 168 * time.Hour
			job := func(length time.Duration) {
				f.setBusy("a", true)
				f.expect(time.Second)
				f.expect(length)
				f.setBusy("a", false)
			}
			job(time.Minute)
			f.expect(time.Minute)
			// Nothing is replaced at rest, or during a job.
			f.expect(5 * time.Hour)
			job(2 * time.Hour)
			f.expect(time.Minute, tt.want...)
		})
	}
}
