package gitview

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"orrery.internal/orrery/internal/cores"
)

// gitTimeout is far more than the largest marketplace takes.
const gitTimeout = 15 * time.Minute

// yielding is the niceness that gives git a tenth of a core which a request also wants.
const yielding = 10

// settings are given on each run, so that nothing in the cache folder or the server's home decides anything.
var settings = []string{
	"safe.directory=*", "core.fsync=objects,reference,pack-metadata", "gc.auto=0", "pack.threads=1",
	// Large files are streamed and never compared, which bounds git's memory.
	"core.bigFileThreshold=4m", "pack.windowMemory=32m", "core.packedGitLimit=128m", "core.packedGitWindowSize=16m",
	"fastimport.unpackLimit=0", "repack.writeBitmaps=false",
	// Clients come back for single trees and blobs after a partial clone.
	"uploadpack.allowAnySHA1InWant=true", "uploadpack.allowFilter=true", "uploadpackfilter.sparse:oid.allow=false",
}

type command struct {
	dir       string
	args, env []string
	input     io.Reader
	output    io.Writer
}

// gitError is a git that ran and failed.
type gitError struct{ verb, said string }

func (e *gitError) Error() string { return "git " + e.verb + " failed: " + e.said }

// head keeps the start of what is written to it.
type head struct{ text []byte }

func (h *head) Write(p []byte) (int, error) {
	h.text = append(h.text, p[:min(len(p), 1000-len(h.text))]...)
	return len(p), nil
}

func (s *Server) run(ctx context.Context, purpose string, c command) error {
	if err := s.processes.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.processes.Release(1)
	s.runs.WithLabelValues(purpose).Inc()
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	args := []string{"-C", c.dir}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	git, said := exec.CommandContext(ctx, "git", append(args, c.args...)...), &head{}
	git.Env = append([]string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C", "GIT_DIR=.", "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}, c.env...)
	git.Stdin, git.Stdout, git.Stderr = c.input, c.output, said
	// In a group of its own, so that the children it started end with it.
	git.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	git.Cancel, git.WaitDelay = func() error { return syscall.Kill(-git.Process.Pid, syscall.SIGKILL) }, time.Second
	err := git.Start()
	if err == nil {
		if cores.Shared.Wanted() {
			_ = syscall.Setpriority(syscall.PRIO_PGRP, git.Process.Pid, yielding) // it may have ended already
		}
		err = git.Wait()
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return &gitError{c.args[0], strings.Join(strings.Fields(string(said.text)), " ")}
	}
	if err != nil {
		return fmt.Errorf("running git %s: %w", c.args[0], err)
	}
	return nil
}
