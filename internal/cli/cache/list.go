// Package cache lists and clears the cache volumes of pools.
package cache

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/cluster"
	"github.com/runneroperator/runner-operator/internal/cli/output"
	"github.com/runneroperator/runner-operator/internal/kube"
)

// State is what a volume is doing.
type State string

// The states.
const (
	InUse State = "in-use"
	Free  State = "free"
	// Cleared volumes wait for the operator to delete them.
	Cleared  State = "cleared"
	Deleting State = "deleting"
)

// Volume is one cache volume.
type Volume struct {
	Namespace string `json:"namespace"`
	Pool      string `json:"pool"`
	Name      string `json:"name"`
	State     State  `json:"state"`
	// Size is what the volume has, or what its claim asks for until it is bound.
	Size    string    `json:"size"`
	Created time.Time `json:"created"`
	// LastUsed is when its last pod ended. It is unset while a pod holds the volume, and where that is not known.
	LastUsed time.Time `json:"lastUsed,omitzero"`
	// Holder is the pod that has the volume.
	Holder string `json:"holder,omitempty"`

	claim *corev1.PersistentVolumeClaim
}

// Report lists volumes by pool, and each pool's with the most recently used first.
type Report struct {
	Volumes []Volume `json:"volumes"`

	showNamespace bool
}

// List returns the volumes of each pool that it can read.
func List(ctx context.Context, c *cluster.Cluster, pools []v1alpha1.GithubActionRunner) (Report, error) {
	report := Report{Volumes: []Volume{}}
	var errs []error
	for i := range pools {
		gar := &pools[i]
		if gar.Spec.Cache == nil && gar.Status.Cache == nil {
			continue
		}
		volumes, err := volumesOf(ctx, c, gar)
		if err != nil {
			errs = append(errs, fmt.Errorf("reading the volumes of pool %s/%s: %w", gar.Namespace, gar.Name, err))
		}
		report.Volumes = append(report.Volumes, volumes...)
	}
	return report, errors.Join(errs...)
}

func volumesOf(ctx context.Context, c *cluster.Cluster, gar *v1alpha1.GithubActionRunner) ([]Volume, error) {
	claims, err := kube.CacheClaims(ctx, c, gar)
	if err != nil {
		return nil, err
	}
	pods, err := c.Pods(ctx, gar)
	if err != nil {
		return nil, err
	}
	holders, lastUsed := map[string]string{}, map[string]time.Time{}
	for i := range pods {
		holders[kube.ReadPod(&pods[i]).Cache.Claim] = pods[i].Name
	}
	for _, release := range gar.Status.Hints.Known().CacheReleases {
		lastUsed[release.Runner] = release.LastUsed.UTC()
	}

	volumes := make([]Volume, len(claims))
	for i := range claims {
		claim, read := &claims[i], kube.ReadVolume(&claims[i])
		size := claim.Status.Capacity.Storage()
		if size.IsZero() {
			size = claim.Spec.Resources.Requests.Storage()
		}
		volume := Volume{
			Namespace: gar.Namespace, Pool: gar.Name, Name: read.Name, State: Free, Size: size.String(),
			Created: read.Created.UTC(), LastUsed: lastUsed[read.Holder], Holder: holders[read.Name], claim: claim,
		}
		switch {
		case read.Deleting:
			volume.State = Deleting
		case read.Cleared:
			volume.State = Cleared
		case volume.Holder != "":
			volume.State = InUse
		}
		volumes[i] = volume
	}
	now := time.Now()
	slices.SortStableFunc(volumes, func(a, b Volume) int { return b.usedAt(now).Compare(a.usedAt(now)) })
	return volumes, nil
}

func (v *Volume) usedAt(now time.Time) time.Time {
	if v.Holder != "" {
		return now
	}
	return v.LastUsed
}

// WriteText prints a table, or nothing if there is no volume.
func (r Report) WriteText(w io.Writer) error {
	if len(r.Volumes) == 0 {
		return nil
	}
	rows := [][]string{{"NAMESPACE", "POOL", "VOLUME", "STATE", "SIZE", "AGE", "LAST USED", "HOLDER"}}
	for _, v := range r.Volumes {
		used := ""
		if v.Holder != "" {
			used = "now"
		} else if !v.LastUsed.IsZero() {
			used = duration.HumanDuration(time.Since(v.LastUsed)) + " ago"
		}
		rows = append(rows, []string{v.Namespace, v.Pool, v.Name, string(v.State), v.Size, duration.HumanDuration(time.Since(v.Created)), used, v.Holder})
	}
	if !r.showNamespace {
		for i := range rows {
			rows[i] = rows[i][1:]
		}
	}
	_, err := io.WriteString(w, output.Table("", rows))
	return err
}
