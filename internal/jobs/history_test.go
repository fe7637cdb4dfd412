package jobs

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func minuteJob(i int, repository string, result Result) Record {
	end := epoch.Add(time.Duration(i) * time.Second)
	return Record{
		Key: fmt.Sprint(i), Pod: fmt.Sprint("ci-", i), Repository: repository, Result: result,
		StartedAt: end.Add(-time.Minute), EndedAt: end, MilliCPU: 500, MemoryBytes: 2 << 30,
	}
}

// store applies records in batches, and passes the history through its stored form after each.
func store(t *testing.T, batchSize, n int, record func(int) Record) (h History, size int) {
	t.Helper()
	for first := 0; first < n; first += batchSize {
		batch := Batch{ID: fmt.Sprint(first)}
		for i := first; i < min(first+batchSize, n); i++ {
			batch.Add(record(i))
		}
		if len(batch.added.Records) > 2*MaxRecords {
			t.Errorf("a batch holds %d records", len(batch.added.Records))
		}
		h.Apply(&batch)
		// A write that got no answer is sent again.
		h.Apply(&batch)
		data, err := h.Encode()
		if err != nil {
			t.Fatal(err)
		}
		if h, err = Decode(data); err != nil {
			t.Fatal(err)
		}
		size = max(size, len(data))
	}
	return h, size
}

func TestAProvisionalRecordOutlastsAFloodOfSuccesses(t *testing.T) {
	h, _ := store(t, MaxRecords, 2*MaxRecords, func(i int) Record {
		r := minuteJob(i, "acme/web", Succeeded)
		if i == 0 {
			r.Result, r.Provisional = Unknown, true
		}
		return r
	})
	if !h.Records[0].Provisional {
		t.Errorf("the oldest record is %+v, want the one that is still to be amended", h.Records[0])
	}
}

func TestTenThousandJobsFromAThousandRepositoriesStayWithinTheBounds(t *testing.T) {
	for _, batchSize := range []int{1000, 10_000} {
		h, size := store(t, batchSize, 10_000, func(i int) Record {
			result := Succeeded
			switch {
			case i < 50:
				result = Lost
			case i < 1050:
				result = Failed
			}
			return minuteJob(i, fmt.Sprint("acme/repo-", i%1000), result)
		})
		kept := map[Result]int{}
		for _, r := range h.Records {
			kept[r.Result]++
		}
		// The losses are the oldest of all, and the failures borrow what the losses leave.
		if diff := cmp.Diff(map[Result]int{Lost: 50, Failed: 350, Succeeded: 100}, kept); diff != "" || size > MaxBytes {
			t.Errorf("in batches of %d the history takes %d bytes, and keeps:\n%s", batchSize, size, diff)
		}
		if newest := h.Records[len(h.Records)-1]; newest.Key != "9999" || !h.DroppedUntil.Equal(epoch.Add(9899*time.Second)) {
			t.Errorf("the newest job is %s, and jobs were dropped until %s", newest.Key, h.DroppedUntil)
		}
		want := Totals{Jobs: 10_000, Failed: 1000, Lost: 50, RunnerSeconds: 600_000, CPUCoreSeconds: 300_000, MemoryGiBSeconds: 1_200_000}
		day := h.Usage.Days[0].Repositories
		if got := h.Usage.Total(); got != want || len(day) != MaxRepositoriesPerDay+1 || day["acme/repo-0"].Jobs != 10 || day[Other].Jobs != 8000 {
			t.Errorf("the totals are %+v in %d rows, with %d jobs under other", got, len(day), day[Other].Jobs)
		}
	}
}

func TestLongNamesThatDoNotCompressCostRecordsAndNeverTheBound(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	noise := func() string {
		text := make([]byte, MaxTextBytes)
		for i := range text {
			text[i] = byte('!' + random.IntN('~'-'!'))
		}
		return string(text)
	}
	h, size := store(t, 600, 600, func(i int) Record {
		r := minuteJob(i, noise(), Failed)
		r.Workflow, r.Name, r.URL, r.Image = noise(), noise(), noise(), noise()
		return r
	})
	if size > MaxBytes || len(h.Records) < 100 || len(h.Records) == MaxRecords || h.Usage.Total().Jobs != 600 {
		t.Errorf("%d records and %d counted jobs in %d bytes", len(h.Records), h.Usage.Total().Jobs, size)
	}
}

func TestTheTotalsAreExactForThePeriodThatTheyState(t *testing.T) {
	const secondsADay = 24 * 60 * 60
	for perDay, wantDays := range map[int]int{1: MaxDays, 200: MaxUsageRows / 200} {
		h, _ := store(t, 10*perDay, 40*perDay, func(i int) Record {
			return minuteJob(i/perDay*secondsADay+i%perDay, fmt.Sprint("acme/repo-", i%perDay), Succeeded)
		})
		since := epoch.Truncate(Day).AddDate(0, 0, 40-wantDays)
		if !h.Usage.Since.Equal(since) || h.Usage.Total().Jobs != wantDays*perDay {
			t.Errorf("with %d a day, %d jobs are counted since %s, want %d since %s", perDay, h.Usage.Total().Jobs, h.Usage.Since, wantDays*perDay, since)
		}
	}
}

func TestARerunDecisionReachesARecordThatIsStoredOrInTheSameBatch(t *testing.T) {
	h, _ := store(t, 1, 1, func(i int) Record { return minuteJob(i, "acme/web", Lost) })
	var batch Batch
	batch.Add(minuteJob(1, "acme/web", Lost))
	for _, key := range []string{"0", "1", "dropped"} {
		batch.SetRerun(key, Rerun{Decision: "First"})
		batch.SetRerun(key, Rerun{Decision: "Second", Message: "job \x1b" + key})
	}
	h.Apply(&batch)
	for i, r := range h.Records {
		if want := (Rerun{Decision: "Second", Message: fmt.Sprint("job ", i)}); len(h.Records) != 2 || r.Rerun == nil || *r.Rerun != want {
			t.Errorf("record %d of %d has the decision %+v", i, len(h.Records), r.Rerun)
		}
	}
}

func gzipped(text string) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write([]byte(text))
	_ = writer.Close()
	return packed.Bytes()
}

// versionOne is the stored form. Every later release must read it.
const versionOne = `{"version": 1, "batch": "b", "later": true, "droppedUntil": "2030-01-15T11:00:00Z",
"records": [{"key": "p/1", "id": "1", "repository": "acme/web", "job": "a\u001b[2J", "result": "Lost", "cause": "Evicted", "pod": "p", "exitCode": 0,
	"endedAt": "2030-01-15T12:00:00Z"}, {"key": "forged", "result": "Running"}],
"usage": {"since": "2030-01-15T11:00:00Z", "days": [{"day": "2030-01-15T00:00:00Z", "repositories": {"acme/web\n": {"jobs": 2, "runnerSeconds": 1.5}}}]}}`

func TestVersionOneIsReadAndMadePlain(t *testing.T) {
	got, err := Decode(gzipped(versionOne))
	want := History{
		Batch: "b", DroppedUntil: epoch.Add(-time.Hour),
		Records: []Record{{Key: "p/1", ID: "1", Repository: "acme/web", Name: "a[2J", Result: Lost, Cause: "Evicted", Pod: "p", ExitCode: new(0), EndedAt: epoch}},
		Usage:   Usage{Since: epoch.Add(-time.Hour), Days: []DayUsage{{epoch.Truncate(Day), map[string]Totals{"acme/web": {Jobs: 2, RunnerSeconds: 1.5}}}}},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("error %v, and the difference:\n%s", err, diff)
	}
}

func TestWhatIsNoHistoryIsRefused(t *testing.T) {
	for want, data := range map[string][]byte{
		"not gzipped":    []byte(versionOne),
		"unexpected EOF": gzipped(versionOne)[:40],
		"another shape":  gzipped(`{"records": []}`),
		"later release":  gzipped(`{"version": 2, "records": {}}`),
		"too large":      gzipped(`{"version": 1, "records": [` + strings.Repeat("{},", maxCommas) + `{}]}`),
		"is too large":   gzipped(`{"version": 1}` + strings.Repeat(" ", maxJSONBytes)),
	} {
		if _, err := Decode(data); !errors.Is(err, ErrUnreadable) || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want %q", err, want)
		}
	}
}

func FuzzWhateverIsReadCanBeWrittenAgain(f *testing.F) {
	f.Add(versionOne)
	f.Add(`{"version": 1, "usage": {"since": "9999-12-31T23:00:00-23:00", "days": [{"day": "9999-12-31T23:00:00-23:00", "repositories": {"a": {}}}]}}`)
	f.Add(`{"version": 1, "usage": {"days": [{"day": "2030-01-15T00:00:00Z", "repositories": {"a": {"runnerSeconds": 1.7e308}, "a\n": {"runnerSeconds": 1.7e308}}}]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		h, err := Decode(gzipped(text))
		if err != nil {
			return
		}
		var batch Batch
		batch.Add(minuteJob(0, "acme/web", Failed))
		h.Apply(&batch)
		if data, err := h.Encode(); err != nil || len(data) > MaxBytes {
			t.Errorf("%d bytes, and the error %v", len(data), err)
		}
	})
}
