package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"

	"orrery.internal/orrery/client"
	"orrery.internal/orrery/internal/display"
	"orrery.internal/orrery/internal/jsonfile"
	"orrery.internal/orrery/internal/limit"
	"orrery.internal/orrery/internal/textfile"
)

// app is what every command works with.
type app struct {
	client             *client.Client
	registryURL, token string
	// strayToken is set when ORRERY_TOKEN could be meant for any of several registries.
	strayToken bool
	limits     []string
	json       bool
	out, errs  *display.Printer
	status     *statusLine
	input      *bufio.Reader
}

func newApp() *app {
	a := &app{
		registryURL: strings.TrimSpace(os.Getenv("ORRERY_URL")), token: os.Getenv("ORRERY_TOKEN"),
		status: &statusLine{width: terminalWidth(os.Stderr)}, input: bufio.NewReader(os.Stdin),
	}
	a.out, a.errs = a.printerFor(os.Stdout), a.printerFor(os.Stderr)
	return a
}

func (a *app) printerFor(file *os.File) *display.Printer {
	width := terminalWidth(file)
	return &display.Printer{To: clearing{a.status, file}, Width: width, Color: width > 0 && os.Getenv("NO_COLOR") == ""}
}

// terminalWidth is 0 for anything but a terminal that obeys escape sequences.
func terminalWidth(file *os.File) int {
	if !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" || !enableEscapes(file) {
		return 0
	}
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}

// interactive reports whether a person can see a card and answer.
func (a *app) interactive() bool {
	return !a.json && term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd()))
}

// report prints value under --json, and otherwise calls text.
func report[T any](a *app, value T, text func()) error {
	if !a.json {
		text()
		return nil
	}
	encoded, err := jsonfile.Encode(value)
	if err == nil {
		_, err = a.out.To.Write(display.EscapeJSON(encoded))
	}
	return err
}

// done reports a change that has nothing to show but itself.
func (a *app) done(format string, args ...any) error {
	message := fmt.Sprintf(format, args...)
	return report(a, struct {
		Message string `json:"message"`
	}{message}, func() { a.out.Succeeded("%s", message) })
}

func (a *app) warn(format string, args ...any) {
	a.errs.Prose([]display.Span{display.Yellow.Of("! ")}, display.Plain.Fmt(format, args...), 0)
}

func (a *app) hint(format string, args ...any) { a.out.Line(display.Dim.Fmt(format, args...)) }

// table draws rows under their header, or says none if there is only the header.
func (a *app) table(rows [][]display.Span, none string) {
	if len(rows) == 1 {
		a.hint("%s", none)
		return
	}
	a.out.Table(rows)
}

// confirm asks a question whose answer is yes or no. An empty line means usual, and the end of input means no.
func (a *app) confirm(ctx context.Context, question string, usual bool) (bool, error) {
	choices := " [y]es, [N]o: "
	if usual {
		choices = " [Y]es, [n]o: "
	}
	answer, err := a.ask(ctx, question+choices, false)
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	return answer == "" && usual || strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes"), err
}

// insist fails unless the answer is yes.
func (a *app) insist(ctx context.Context, question string) error {
	if yes, err := a.confirm(ctx, question, false); err != nil || !yes {
		return cmp.Or(err, errDeclined)
	}
	return nil
}

// aside is for what a person must see even when standard output is JSON.
func (a *app) aside() *display.Printer {
	if a.json {
		return a.errs
	}
	return a.out
}

// ask returns the next line typed, or io.EOF. A secret one is not echoed.
func (a *app) ask(ctx context.Context, question string, secret bool) (string, error) {
	fd := int(os.Stdin.Fd())
	if before, err := term.GetState(fd); err == nil {
		defer func() { _ = term.Restore(fd, before) }() // an interrupt must not leave the echo off
	}
	_, _ = io.WriteString(a.out.To, display.Escape(question))
	var line string
	failure := make(chan error, 1)
	go func() {
		var err error
		if secret {
			var typed []byte
			typed, err = term.ReadPassword(fd)
			line = string(typed)
		} else {
			line, err = a.input.ReadString('\n')
		}
		failure <- err
	}()
	select {
	case <-ctx.Done():
		a.out.Line()
		return "", ctx.Err()
	case err := <-failure:
		if secret || err != nil {
			a.out.Line()
		}
		return strings.TrimSpace(line), err
	}
}

var secretSize = limit.Limit{Name: "secret-size", Max: 1 << 20}

// readSecret reads a file or, for "-", standard input. Secrets never come as arguments, which other users can see.
func (a *app) readSecret(ctx context.Context, from, question string) (string, error) {
	if from == "-" && a.interactive() {
		return a.ask(ctx, question+": ", true)
	}
	source := io.Reader(a.input)
	if from != "-" {
		file, err := os.Open(from)
		if err != nil {
			return "", err
		}
		defer file.Close()
		source = file
	}
	content, err := io.ReadAll(secretSize.Reader(source))
	if _, tooLong := errors.AsType[*limit.Error](err); tooLong {
		return "", fmt.Errorf("%s: over 1 MiB, which is too long for a secret", question)
	}
	secret := strings.TrimSpace(strings.ReplaceAll(textfile.Decode(content), "\r\n", "\n"))
	if err == nil && secret == "" {
		err = fmt.Errorf("%s: what was given is empty", question)
	}
	return secret, err
}

// statusLine is one line on a terminal's standard error, redrawn in place.
type statusLine struct {
	width int
	mutex sync.Mutex
	drawn time.Time
}

func (s *statusLine) show(text string, done, total int64) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.width == 0 || time.Since(s.drawn) < 50*time.Millisecond {
		return
	}
	const cells = 20
	if total > 0 {
		full := int(min(max(done, 0), total) * cells / total)
		text = strings.Repeat("█", full) + strings.Repeat("░", cells-full) + " " + text
	}
	s.drawn = time.Now()
	fmt.Fprintf(os.Stderr, "\r\x1b[K%.*s", s.width-1, display.Escape(text))
}

func (s *statusLine) clear() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !s.drawn.IsZero() {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
		s.drawn = time.Time{}
	}
}

// clearing takes the status line away before anything else is written.
type clearing struct {
	status *statusLine
	to     io.Writer
}

func (c clearing) Write(p []byte) (int, error) {
	c.status.clear()
	return c.to.Write(p)
}

func (a *app) showDownload(progress client.Progress) {
	if a.status.width > 0 {
		a.status.show(fmt.Sprintf("%s  %s", humanize.IBytes(uint64(progress.Bytes)), progress.What), progress.Bytes, progress.Total)
	}
}
