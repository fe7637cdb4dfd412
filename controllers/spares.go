package controllers

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/pool"
)

func sparesStatus(sum *pool.SparesSummary) *v1alpha1.SparesStatus {
	if sum == nil {
		return nil
	}
	return &v1alpha1.SparesStatus{Desired: sum.Desired, Message: sum.Why}
}

func burstHints(sum *pool.SparesSummary) (hints []v1alpha1.BurstsHint) {
	if sum == nil {
		return nil
	}
	for _, b := range sum.Record {
		hints = append(hints, v1alpha1.BurstsHint{LastJobTime: metav1.NewTime(b.LastJobAt.Truncate(time.Second)), Jobs: b.Jobs, SizeSum: b.SizeSum})
	}
	return hints
}

func hintedBursts(gar *v1alpha1.GithubActionRunner) (record []pool.Bursts) {
	for _, hint := range gar.Status.Hints.Known().Bursts {
		record = append(record, pool.Bursts{LastJobAt: hint.LastJobTime.Time, Jobs: hint.Jobs, SizeSum: hint.SizeSum})
	}
	return record
}
