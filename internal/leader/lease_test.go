package leader

import (
	"context"
	"regexp"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr/funcr"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// slowLock takes a while over each write, and is held by whoever wrote last.
type slowLock struct {
	resourcelock.Interface
	delay  time.Duration
	record resourcelock.LeaderElectionRecord
}

func (*slowLock) Identity() string { return "me@10.0.0.1:8082" }

func (l *slowLock) Get(context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	return &l.record, nil, nil
}

func (l *slowLock) Update(_ context.Context, record resourcelock.LeaderElectionRecord) error {
	l.record = record
	time.Sleep(l.delay)
	return nil
}

func TestAFrozenLeaderStopsBeforeAnotherCanStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lock := &slowLock{delay: 4 * time.Second}
		lease := wrap(lock)
		if err := lease.Update(t.Context(), resourcelock.LeaderElectionRecord{HolderIdentity: lock.Identity()}); err != nil || !lease.Held() {
			t.Fatalf("a renewal gave %v, and the lease is held: %t", err, lease.Held())
		}
		// Others count from when the write landed, not from when its answer came.
		time.Sleep(Duration - lock.delay)
		if self, address := lease.Leader(); self || address != "" {
			t.Errorf("past its lease, the replica leads: %t, and would forward webhooks to %q", self, address)
		}
	})
}

func TestAStandbyFindsTheLeadersWebhookServer(t *testing.T) {
	lease := wrap(&slowLock{record: resourcelock.LeaderElectionRecord{HolderIdentity: "other@10.0.0.2:8082"}})
	if _, _, err := lease.Get(t.Context()); err != nil {
		t.Fatal(err)
	}
	if self, address := lease.Leader(); self || address != "10.0.0.2:8082" {
		t.Errorf("got %t, %q", self, address)
	}
}

func TestEachChangeOfLeaderIsLoggedAndNoRenewalIs(t *testing.T) {
	var logged []string
	lock := &slowLock{record: resourcelock.LeaderElectionRecord{HolderIdentity: "other"}}
	lease := wrap(lock)
	lease.Logger = funcr.New(func(_, line string) {
		logged = append(logged, regexp.MustCompile(`"msg"="([^"]*)"`).FindStringSubmatch(line)[1])
	}, funcr.Options{})
	for _, holder := range []string{lock.Identity(), lock.Identity(), ""} {
		if _, _, err := lease.Get(t.Context()); err != nil {
			t.Fatal(err)
		}
		if err := lease.Update(t.Context(), resourcelock.LeaderElectionRecord{HolderIdentity: holder}); err != nil {
			t.Fatal(err)
		}
	}
	if want := []string{"Another replica leads", "Became the leader", "Stopped leading"}; !slices.Equal(logged, want) {
		t.Errorf("logged %q, want %q", logged, want)
	}
}

// A frozen leader that wakes up goes on asking for the lease until its renew deadline, and may find it free.
func TestAReplicaThatHasLostTheLeaseNeverLeadsAgain(t *testing.T) {
	for _, holder := range []string{"other", ""} {
		lock := &slowLock{}
		lease, own := wrap(lock), resourcelock.LeaderElectionRecord{HolderIdentity: lock.Identity()}
		if err := lease.Update(t.Context(), own); err != nil {
			t.Fatal(err)
		}
		lock.record.HolderIdentity = holder
		if _, _, err := lease.Get(t.Context()); err != nil {
			t.Fatal(err)
		}
		if err := lease.Update(t.Context(), own); err == nil || lease.Held() || lock.record.HolderIdentity != holder {
			t.Errorf("after %q held the lease, taking it back gave %v, and %q holds it", holder, err, lock.record.HolderIdentity)
		}
	}
}
