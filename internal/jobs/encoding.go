package jobs

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
)

const (
	// version is that of the stored form. Fields may be added without raising it.
	version = 1
	// MaxBytes bounds the stored form, which is gzipped JSON.
	MaxBytes = 256 << 10
	// maxJSONBytes bounds it before compression, and so what it can cost to read one that somebody else wrote.
	maxJSONBytes = 2 << 20
	// maxCommas does the same for the length of its lists, whose items take hundreds of bytes each once decoded.
	maxCommas = 40_000
)

var (
	// ErrUnreadable is in every error of Decode.
	ErrUnreadable = errors.New("the history cannot be read")
	// ErrNewerVersion is the error for a history that a later release has written.
	ErrNewerVersion = fmt.Errorf("%w: a later release wrote it", ErrUnreadable)
)

type stored struct {
	Version int `json:"version"`
	History
}

// Encode returns the stored form. If long names make that too large, it first drops old records and days.
func (h *History) Encode() ([]byte, error) {
	for records, rows := MaxRecords, MaxUsageRows; ; {
		text, err := json.Marshal(stored{version, *h})
		if err != nil {
			return nil, fmt.Errorf("encoding the history: %w", err)
		}
		var packed bytes.Buffer
		writer := gzip.NewWriter(&packed)
		_, err = writer.Write(text)
		if err = errors.Join(err, writer.Close()); err != nil {
			return nil, fmt.Errorf("compressing the history: %w", err)
		}
		if packed.Len() <= MaxBytes && withinBounds(text) {
			return packed.Bytes(), nil
		}
		records, rows = records*3/4, rows*3/4
		h.trim(records)
		if h.Usage.trim(rows); rows == 0 {
			h.Usage = Usage{}
		}
	}
}

func withinBounds(text []byte) bool {
	return len(text) <= maxJSONBytes && bytes.Count(text, []byte(",")) <= maxCommas
}

// Decode reads the stored form. It trusts nothing in it: the result is within the bounds, and its text is plain.
func Decode(data []byte) (History, error) {
	reader, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return History{}, fmt.Errorf("%w: it is not gzipped", ErrUnreadable)
	}
	text, err := io.ReadAll(io.LimitReader(reader, maxJSONBytes+1))
	if err != nil {
		return History{}, fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	if !withinBounds(text) {
		return History{}, fmt.Errorf("%w: it is too large", ErrUnreadable)
	}
	var read stored
	err = json.Unmarshal(text, &read)
	switch {
	case read.Version > version:
		return History{}, ErrNewerVersion
	case err != nil || read.Version != version:
		return History{}, fmt.Errorf("%w: its JSON has another shape", ErrUnreadable)
	}

	h := History{DroppedUntil: read.DroppedUntil, Usage: Usage{Since: read.Usage.Since}, Batch: PlainText(read.Batch)}
	for _, r := range read.Records {
		if slices.Contains(Results, r.Result) {
			h.Records = append(h.Records, r.Plain())
		}
	}
	h.trim(MaxRecords)
	for _, day := range read.Usage.Days {
		for repository, totals := range day.Repositories {
			if totals.plausible() {
				h.Usage.addTo(day.Day.Truncate(Day), PlainText(repository), totals)
			}
		}
	}
	h.Usage.trim(MaxUsageRows)
	return h, nil
}
