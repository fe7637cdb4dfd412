package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

// profileCPU starts a CPU profile of the operator, if profiles are wanted, and returns the function that saves it.
func (t *trial) profileCPU() (save func() error, err error) {
	if t.profiles == "" {
		return func() error { return nil }, nil
	}
	conn, err := t.requestProfile("profile?seconds=3600")
	if err != nil {
		return nil, err
	}
	return func() error {
		// The handler takes the end of the request's stream for a hang-up, and sends what it has so far.
		return errors.Join(conn.CloseWrite(), t.saveProfile(conn, "cpu"))
	}, nil
}

// profileHeap forces no collection, which would change the memory that is measured next.
func (t *trial) profileHeap() error {
	if t.profiles == "" {
		return nil
	}
	conn, err := t.requestProfile("heap")
	if err != nil {
		return err
	}
	return t.saveProfile(conn, "heap")
}

func (t *trial) requestProfile(path string) (*net.TCPConn, error) {
	conn, err := net.Dial("tcp", t.operator.PprofAddr)
	if err != nil {
		return nil, fmt.Errorf("asking for a profile: %w", err)
	}
	if _, err := fmt.Fprintf(conn, "GET /debug/pprof/%s HTTP/1.0\r\n\r\n", path); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn.(*net.TCPConn), nil
}

func (t *trial) saveProfile(conn net.Conn, kind string) error {
	defer conn.Close()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return fmt.Errorf("reading the %s profile: %w", kind, err)
	}
	defer response.Body.Close()
	profile, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return errors.Join(fmt.Errorf("reading the %s profile: %s", kind, response.Status), err)
	}
	return t.saveFile(kind, profile)
}

// saveFile writes a file beside the profiles, if they are wanted. It replaces that of an earlier run.
func (t *trial) saveFile(extension string, content []byte) error {
	if t.profiles == "" {
		return nil
	}
	if err := os.MkdirAll(t.profiles, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(t.profiles, strings.ReplaceAll(t.name, " ", "-")+"."+extension), content, 0o644)
}
