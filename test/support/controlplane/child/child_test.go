package child_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/test/support/controlplane/child"
)

// TestMain lets the test binary play a parent and its child.
func TestMain(m *testing.M) {
	switch os.Getenv("ROLE") {
	case "parent":
		log, env := os.Getenv("LOG"), []string{"ROLE=child", "ADDR=" + os.Getenv("ADDR")}
		if _, err := child.Start(child.Command{Path: os.Args[0], Env: env, LogFile: log}); err != nil {
			panic(err)
		}
		fmt.Println("started")
		time.Sleep(5 * time.Minute)
	case "child":
		conn, err := net.Dial("tcp", os.Getenv("ADDR"))
		if err != nil {
			panic(err)
		}
		_, _ = io.Copy(io.Discard, conn)
	default:
		os.Exit(m.Run())
	}
}

func TestAChildDiesWhenItsParentIsKilled(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	log := filepath.Join(t.TempDir(), "log")
	parent, err := child.Start(child.Command{
		Path: os.Args[0], LogFile: log, Env: []string{"ROLE=parent", "LOG=" + log, "ADDR=" + listener.Addr().String()},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer parent.Kill()
	err = parent.WaitUntil(t.Context(), func(context.Context) error {
		if !strings.Contains(parent.Log(), "started") {
			return errors.New("no child yet")
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	conn, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()

	parent.Kill()
	_ = conn.SetReadDeadline(time.Now().Add(time.Minute))
	if _, err := conn.Read(make([]byte, 1)); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("the child outlived its parent")
	}
}

func TestAnEarlyExitIsReportedWithTheLog(t *testing.T) {
	process, err := child.Start(child.Command{
		Path: "/bin/sh", Args: []string{"-c", "echo no such flag; exit 2"}, LogFile: filepath.Join(t.TempDir(), "log"),
	})
	if err != nil {
		t.Fatal(err)
	}
	err = process.WaitUntil(t.Context(), func(context.Context) error { return errors.New("not ready") })
	if err == nil || !strings.Contains(err.Error(), "exit status 2") || !strings.Contains(err.Error(), "no such flag") {
		t.Errorf("WaitUntil() = %v, want the exit status and the log", err)
	}
}
