package replay

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// column is one of the two that a trace must have.
type column struct {
	name string
	// most is above any true value, and below one in milliseconds since 1970.
	most time.Duration
}

var (
	queuedColumn   = column{"queued_s", 100 * 365 * day}
	durationColumn = column{"duration_s", 30 * day}
)

// longestSpan keeps a mistyped time from costing a replay of years.
const longestSpan = 366 * day

// ReadFile reads a trace from a CSV file. Its header names the columns queued_s and duration_s, and may name others.
func ReadFile(path string) (Trace, error) {
	raw, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("reading the trace: %w", err)
	}
	text, _, err := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), string(raw))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	trace, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return trace, nil
}

func parse(text string) (Trace, error) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	for _, separator := range ",;\t|" {
		rows := csv.NewReader(strings.NewReader(text))
		rows.Comma, rows.FieldsPerRecord, rows.TrimLeadingSpace = separator, -1, separator != '\t'
		if header := findHeader(rows); header != nil {
			return readJobs(rows, header)
		}
	}
	return nil, fmt.Errorf("no line names both columns: begin the file with the line %s,%s", queuedColumn.name, durationColumn.name)
}

// findHeader reads past the header, and past any title above it. It returns nil if there is none.
func findHeader(rows *csv.Reader) []string {
	for {
		row, err := rows.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if names := namesIn(row); slices.Contains(names, queuedColumn.name) && slices.Contains(names, durationColumn.name) {
			return names
		}
	}
}

func namesIn(row []string) (names []string) {
	for _, cell := range row {
		names = append(names, strings.ToLower(strings.Join(strings.Fields(cell), "_")))
	}
	return names
}

func readJobs(rows *csv.Reader, header []string) (Trace, error) {
	var trace Trace
	for {
		row, err := rows.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		// Files that were joined repeat their header.
		if isBlank(row) || slices.Equal(namesIn(row), header) {
			continue
		}
		job, err := readJob(row, header)
		if err != nil {
			line, _ := rows.FieldPos(0)
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
		trace = append(trace, job)
	}
	if !slices.ContainsFunc(trace, func(job Job) bool { return job.Duration > 0 }) {
		return nil, errors.New("there is no job that takes any time: add a row for each job below the header")
	}
	if trace.sort(); trace.Span() > longestSpan {
		return nil, fmt.Errorf("%s runs from %.0f to %.0f, which is more than a year: give seconds, all from the same origin",
			queuedColumn.name, trace[0].Queued.Seconds(), trace[len(trace)-1].Queued.Seconds())
	}
	return trace, nil
}

func isBlank(cells []string) bool { return strings.TrimSpace(strings.Join(cells, "")) == "" }

func readJob(row, header []string) (job Job, err error) {
	if len(row) > len(header) && !isBlank(row[len(header):]) {
		return job, fmt.Errorf("it has %d values, and the header has %d: write numbers with no comma in them", len(row), len(header))
	}
	if job.Queued, err = queuedColumn.read(row, header); err == nil {
		job.Duration, err = durationColumn.read(row, header)
	}
	return job, err
}

func (c column) read(row, header []string) (time.Duration, error) {
	at := slices.Index(header, c.name)
	if slices.Contains(header[at+1:], c.name) {
		return 0, fmt.Errorf("two columns are named %s: remove one", c.name)
	}
	if at >= len(row) || isBlank(row[at:at+1]) {
		return 0, fmt.Errorf("%s is empty: give a number of seconds, or remove the row", c.name)
	}
	seconds, err := strconv.ParseFloat(strings.TrimSpace(row[at]), 64)
	if err != nil {
		return 0, fmt.Errorf("%s is %q: give a number of seconds such as 1250 or 1250.5, with no unit and no comma", c.name, row[at])
	}
	if inRange := seconds >= 0 && seconds <= c.most.Seconds(); !inRange {
		return 0, fmt.Errorf("%s is %q: give seconds from 0 to %.0f", c.name, row[at], c.most.Seconds())
	}
	return time.Duration(seconds * float64(time.Second)), nil
}
