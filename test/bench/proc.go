package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// tick is the unit of the times in /proc, which Linux fixes for every program.
const tick = 10 * time.Millisecond

// usage is what a process has used so far, as the kernel counts it.
type usage struct {
	cpu time.Duration
	// resident includes the mapped pages of the binary, which private leaves out. All three are in MiB.
	resident, private, peak float64
}

func readUsage(pid int) (usage, error) {
	stat, statErr := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	status, statusErr := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err := errors.Join(statErr, statusErr); err != nil {
		return usage{}, err
	}
	return parseUsage(string(stat), string(status))
}

func parseUsage(stat, status string) (usage, error) {
	var errs []error
	number := func(text string) float64 {
		value, err := strconv.ParseFloat(strings.TrimSuffix(text, " kB"), 64)
		errs = append(errs, err)
		return value
	}
	// The program's name comes second, in brackets, and may hold spaces. User and system time are 14th and 15th.
	fields := strings.Fields(stat[strings.LastIndex(stat, ")")+1:])
	if len(fields) < 13 {
		return usage{}, fmt.Errorf("no CPU times in %q", stat)
	}
	used := usage{
		cpu:      time.Duration(number(fields[11])+number(fields[12])) * tick,
		resident: number(valueOf(status, "VmRSS")) / 1024,
		private:  number(valueOf(status, "RssAnon")) / 1024,
		peak:     number(valueOf(status, "VmHWM")) / 1024,
	}
	return used, errors.Join(errs...)
}

// valueOf returns the rest of the first line that reads "key: …".
func valueOf(text, key string) string {
	for line := range strings.Lines(text) {
		if name, value, _ := strings.Cut(line, ":"); strings.TrimSpace(name) == key {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// describeMachine gives the load too, since other work distorts every time that follows.
func describeMachine() (string, error) {
	cpus, cpuErr := os.ReadFile("/proc/cpuinfo")
	load, loadErr := os.ReadFile("/proc/loadavg")
	lastMinute, _, _ := strings.Cut(string(load), " ")
	return fmt.Sprintf("%d cores (%s %s), load %s at the start, %s.",
		runtime.NumCPU(), valueOf(string(cpus), "model name"), runtime.GOARCH, lastMinute, runtime.Version()), errors.Join(cpuErr, loadErr)
}
