package controllers

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

func TestAChangeOfCountsGivesWayToStartsAndANewReasonDoesNot(t *testing.T) {
	changedAt := time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)
	statusWith := func(desired int, reason v1alpha1.Reason) *poolStatus {
		return &poolStatus{Desired: desired, Conditions: []metav1.Condition{
			{Type: v1alpha1.ConditionReady, Reason: string(reason)},
			{Type: v1alpha1.ConditionScalingLimited, Reason: string(v1alpha1.ReasonAtMaxRunners)},
		}}
	}
	room := statusWith(10, v1alpha1.ReasonAvailable)
	room.Conditions[1].Reason = string(v1alpha1.ReasonNotLimited)
	counts, fault := statusWith(10, v1alpha1.ReasonAvailable), statusWith(10, v1alpha1.ReasonPodRefused)
	tests := []struct {
		name                  string
		status                *poolStatus
		burst, overload, want time.Duration
	}{
		{"with no starts, counts wait only for other changes", counts, 0, 0, 200 * time.Millisecond},
		{"they wait for the end of a short burst", counts, 2 * time.Second, 0, 2 * time.Second},
		{"a long burst shows its progress", counts, time.Minute, 0, 5 * time.Second},
		{"they wait for the end of an overload", counts, 0, 20 * time.Second, 20 * time.Second},
		{"a long overload does not hide them", counts, 0, time.Hour, 30 * time.Second},
		{"a full pool that has room again says so with its counts", room, 0, 20 * time.Second, 20 * time.Second},
		{"a fault waits for neither", fault, time.Hour, time.Hour, 200 * time.Millisecond},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			w := statusWriter{sent: statusWith(0, v1alpha1.ReasonAvailable), changedAt: changedAt}
			w.load = load{burstUntil: changedAt.Add(tt.burst), overloadedUntil: changedAt.Add(tt.overload)}
			if got := w.due(tt.status).Sub(changedAt); got != tt.want {
				t.Errorf("the write is due after %s, want %s", got, tt.want)
			}
		})
	}
}
