package client

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

const (
	// checkEvery is how old an index may be before List and Resolve fetch it again.
	checkEvery = time.Hour
	// retryEvery keeps a machine that is offline from waiting on every call.
	retryEvery    = 5 * time.Minute
	checkPatience = 3 * time.Second
)

// StaleCheck is a marketplace that could not be asked for its revocations in the last hour.
type StaleCheck struct {
	// Marketplace is its address.
	Marketplace string `json:"marketplace"`
	// CheckedAt is zero if it never was.
	CheckedAt time.Time `json:"checkedAt,omitzero"`
	Failure   string    `json:"failure"`
}

// checkedFile is empty, and has the time of the last check. Like failedFile, it is only a cache.
func (h *home) checkedFile(source Source) string {
	return filepath.Join(h.own, "checked", fmt.Sprintf("%x", sha256.Sum256([]byte(source.Location))))
}

// failedFile has the time and the cause of a failure since then.
func (h *home) failedFile(source Source) string { return h.checkedFile(source) + ".failed" }

func (h *home) markChecked(source Source) {
	stamp(h.checkedFile(source), "")
	_ = os.Remove(h.failedFile(source))
}

// stamp may fail, which only brings the next check forward.
func stamp(file, content string) {
	_ = os.MkdirAll(filepath.Dir(file), 0o700)
	_ = os.WriteFile(file, []byte(content), 0o600)
}

func stampedAt(file string) time.Time {
	info, err := os.Stat(file)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime().UTC()
}

// within is false far into the future too, so that a clock that was once wrong cannot end the checks.
func within(moment time.Time, period time.Duration) bool { return time.Since(moment).Abs() < period }

// unchecked lists the marketplaces that have a say over something on this machine, and whose index is old.
func (h *home) unchecked() []Source {
	watched := map[string]Source{}
	for _, location := range h.revokers() {
		watched[location] = Source{Kind: SourceRegistry, Location: location}
	}
	for _, handed := range h.Handed {
		watched[handed.Source.Location] = handed.Source
	}
	for _, r := range h.Plugins {
		source := marketplaceBehind(r.Source)
		watched[source.Location] = source
	}
	var old []Source
	for _, location := range sortedNames(watched) {
		source := watched[location]
		if source.Kind == SourceRegistry && !within(stampedAt(h.checkedFile(source)), checkEvery) && h.pinnedKey(source) != "" {
			old = append(old, source)
		}
	}
	return old
}

// viewChecked is view, after fetching the indexes that are due. A registry's failure is only reported.
func (c *Client) viewChecked(ctx context.Context, use func(*home)) (stale []StaleCheck, err error) {
	var due []Source
	failures := map[string]string{}
	look := func(h *home) {
		for _, source := range h.unchecked() {
			earlier, _ := os.ReadFile(h.failedFile(source))
			stale = append(stale, StaleCheck{source.Location, stampedAt(h.checkedFile(source)), cmp.Or(failures[source.Location], string(earlier))})
		}
		use(h)
	}
	err = c.view(ctx, func(h *home) error {
		for _, source := range h.unchecked() {
			if !within(stampedAt(h.failedFile(source)), retryEvery) {
				due = append(due, source)
			}
		}
		if len(due) == 0 {
			look(h)
		}
		return nil
	})
	if err != nil || len(due) == 0 {
		return stale, err
	}
	outcomes := c.checkAll(ctx, due)
	err = c.locked(ctx, func(h *home) error {
		for i, failure := range outcomes {
			if failure != nil {
				failures[due[i].Location] = failure.Error()
				stamp(h.failedFile(due[i]), failure.Error())
			}
		}
		look(h)
		return nil
	})
	return stale, err
}

var errNoAnswer = fmt.Errorf("no answer within %s", checkPatience)

// checkAll stops waiting after checkPatience, even for a keychain, which takes no context.
func (c *Client) checkAll(ctx context.Context, sources []Source) []error {
	ctx, cancel := context.WithTimeout(ctx, checkPatience)
	defer cancel()
	results := make([]chan error, len(sources))
	for i, source := range sources {
		results[i] = make(chan error, 1)
		go func() { results[i] <- c.check(ctx, source) }()
	}
	outcomes := make([]error, len(sources))
	for i, result := range results {
		select {
		case outcomes[i] = <-result:
		case <-ctx.Done():
			if outcomes[i] = ctx.Err(); len(result) > 0 {
				outcomes[i] = <-result
			}
		}
		if errors.Is(outcomes[i], context.DeadlineExceeded) {
			outcomes[i] = errNoAnswer
		}
	}
	return outcomes
}

func (c *Client) check(ctx context.Context, source Source) error {
	plan, err := c.plan(ctx, func(p *planner) error {
		_, err := p.open(ctx, source, true)
		return err
	})
	if err == nil {
		plan.Close()
	}
	return err
}
