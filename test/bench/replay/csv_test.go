package replay

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

func readText(t *testing.T, text string) (Trace, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "jobs.csv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return ReadFile(path)
}

func TestATraceIsReadAsPeopleSaveIt(t *testing.T) {
	const clean = "queued_s,duration_s\n5,60\n5,90.5\n1200,0\n"
	want := Trace{{5 * time.Second, time.Minute}, {5 * time.Second, 90500 * time.Millisecond}, {20 * time.Minute, 0}}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"clean":                 clean,
		"a BOM and CRLF":        "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR alone":              strings.ReplaceAll(clean, "\n", "\r"),
		"no last line end":      strings.TrimSpace(clean),
		"blank rows":            "\n" + clean + ",\n  \n\n",
		"UTF-16 with tabs":      utf16,
		"semicolons":            "sep=;\n" + strings.ReplaceAll(clean, ",", ";"),
		"a title":               "Jobs of \"web\", April\n\n" + clean,
		"unsorted rows":         "queued_s,duration_s\n1200,0\n5,90.5\n5,60\n",
		"quotes and spaces":     "\"Queued_S\", Duration s \n\"5\", \"60\"\n 5 ,90.5,\n1.2e3,0\n",
		"other columns":         "job,duration_s,queued_s\n\"a, b\",60,5\n\xe9,90.5,5\n,0,1200\n",
		"two files in sequence": "queued_s,duration_s\n1200,0\nqueued_s,duration_s\n5,60\n5,90.5\n",
	} {
		if got, err := readText(t, text); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v (error: %v), want %v", name, got, err, want)
		}
	}
}

func TestABadTraceIsRefusedWithItsLineAndAFix(t *testing.T) {
	const header = "queued_s,duration_s\n"
	for text, want := range map[string]string{
		"":                                      "begin the file with the line queued_s,duration_s",
		"5,60\n":                                "no line names both columns",
		header:                                  "there is no job",
		header + "5,0\n":                        "there is no job that takes any time",
		header + "5,60\n\n7\n":                  "line 4: duration_s is empty",
		header + "5,1m\n":                       `line 2: duration_s is "1m": give a number of seconds`,
		header + "5,-1\n":                       `duration_s is "-1": give seconds from 0`,
		header + "NaN,1\n":                      `queued_s is "NaN"`,
		header + "1776816000000,1\n":            "give seconds from 0",
		header + "5,1,200\n":                    "line 2: it has 3 values",
		header + "5,\"1,200\"\n":                "no comma",
		header + "5,\"60\n":                     "line 2",
		header + "0,1\n1776816000,1\n":          "more than a year",
		"queued_s,duration_s,queued_s\n1,2,3\n": "two columns are named queued_s",
	} {
		if _, err := readText(t, text); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "jobs.csv") {
			t.Errorf("%q gives the error %v, want %q and the file's name", text, err, want)
		}
	}
}
