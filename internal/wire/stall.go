package wire

import (
	"context"
	"errors"
	"io"
	"time"
)

const maxSilence = time.Minute

var errStalled = errors.New("the registry sent nothing for a minute")

// impatientBody ends a download that has stalled, however long a moving one takes.
type impatientBody struct {
	io.ReadCloser
	cause   func() error
	cancel  context.CancelCauseFunc
	silence *time.Timer
}

// newImpatientBody takes the request's context, and what cancels it.
func newImpatientBody(ctx context.Context, body io.ReadCloser, cancel context.CancelCauseFunc) *impatientBody {
	silence := time.AfterFunc(maxSilence, func() { cancel(errStalled) })
	silence.Stop()
	return &impatientBody{body, func() error { return context.Cause(ctx) }, cancel, silence}
}

func (b *impatientBody) Read(p []byte) (int, error) {
	b.silence.Reset(maxSilence)
	n, err := b.ReadCloser.Read(p)
	if b.silence.Stop(); err != nil && errors.Is(b.cause(), errStalled) {
		err = errStalled // HTTP/2 says only that it was cancelled
	}
	return n, err
}

func (b *impatientBody) Close() error {
	defer b.cancel(nil)
	return b.ReadCloser.Close()
}
