package fakerunner

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// diagLog is the listener's log, _diag/Runner_*.log, with the lines that a script in the container can rely on.
type diagLog struct {
	// alive ends when the listener is killed, after which it writes nothing.
	alive context.Context
	// file is empty for a runner that has no directory.
	file string
}

func openDiagLog(alive context.Context, runnerDir string) *diagLog {
	log, dir := &diagLog{alive: alive}, filepath.Join(runnerDir, "_diag")
	if runnerDir != "" && os.MkdirAll(dir, 0o755) == nil {
		log.file = filepath.Join(dir, time.Now().UTC().Format("Runner_20060102-150405-utc.log"))
	}
	return log
}

func (d *diagLog) write(source, format string, args ...any) {
	if d.file == "" || d.alive.Err() != nil {
		return
	}
	file, err := os.OpenFile(d.file, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return
	}
	defer file.Close()
	fmt.Fprintf(file, "[%s INFO %s] %s\n", time.Now().UTC().Format("2006-01-02 15:04:05Z"), source, fmt.Sprintf(format, args...))
}
