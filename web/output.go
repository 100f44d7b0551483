package web

import (
	"bytes"
	"context"
	"encoding/binary"
	"hash/crc32"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/a-h/templ"
	templruntime "github.com/a-h/templ/runtime"
	"github.com/klauspost/compress/flate"
	"github.com/maypok86/otter/v2"

	"orrery.internal/orrery/internal/api"
)

// The large parts of a page (a card, a README, a file, a diff) are the same for everyone who may see them. Each is rendered and
// compressed once, and spliced into the gzip stream of the small page around it. Deflate allows that between flushed blocks.

const (
	fragmentCacheBytes = 16 << 20
	// fragmentLife lets an idle server give the memory back, and a card that was made again show.
	fragmentLife = 10 * time.Minute
)

// fragment is finished HTML. It can be placed only in a page, not in another fragment.
type fragment struct{ plain, deflated []byte }

type fragments struct {
	cache *otter.Cache[string, *fragment]
}

func newFragments() *fragments {
	return &fragments{otter.Must(&otter.Options[string, *fragment]{
		MaximumWeight: fragmentCacheBytes, ExpiryCalculator: otter.ExpiryWriting[string, *fragment](fragmentLife),
		Weigher: func(key string, f *fragment) uint32 { return uint32(len(key) + cap(f.plain) + cap(f.deflated) + 256) },
	})}
}

// get is only for a caller who has been let in. The key holds a hash of the content, and whatever else its links depend on.
// Of many who ask at once, one draws it.
func (f *fragments) get(ctx context.Context, key string, draw func() (templ.Component, error)) (*fragment, error) {
	for {
		drawnHere := false
		found, err := f.cache.Get(ctx, key, otter.LoaderFunc[string, *fragment](func(ctx context.Context, _ string) (*fragment, error) {
			drawnHere = true
			return newFragment(ctx, draw)
		}))
		// Another's failure may be theirs alone, as when they hang up.
		if err == nil || drawnHere {
			return found, err
		}
	}
}

func newFragment(ctx context.Context, draw func() (templ.Component, error)) (*fragment, error) {
	component, err := draw()
	if err != nil {
		return nil, err
	}
	var plain, deflated bytes.Buffer
	if err := component.Render(ctx, &plain); err != nil {
		return nil, err
	}
	compressor, _ := flate.NewWriter(nil, 7) // the level is valid
	deflate(compressor, &deflated, plain.Bytes())
	return &fragment{bytes.Clone(plain.Bytes()), bytes.Clone(deflated.Bytes())}, nil
}

// deflate writes blocks that refer to nothing before them, and end on a byte's edge.
func deflate(compressor *flate.Writer, to *bytes.Buffer, plain []byte) {
	compressor.Reset(to)
	_, _ = compressor.Write(plain) // memory cannot fail
	_ = compressor.Flush()
}

// Render implements templ.Component.
func (f *fragment) Render(_ context.Context, w io.Writer) error {
	buffered := w.(*templruntime.Buffer)
	err := buffered.Flush()
	buffered.Underlying.(*output).splice(f)
	return err
}

// output collects a page's body.
type output struct {
	// pending is written since the last fragment.
	pending, body bytes.Buffer
	compressor    *flate.Writer
	gzip          bool
	crc, size     uint32
}

var outputs = sync.Pool{New: func() any {
	compressor, _ := flate.NewWriter(nil, flate.BestSpeed) // the level is valid
	return &output{compressor: compressor}
}}

func (o *output) Write(p []byte) (int, error) { return o.pending.Write(p) }

func (o *output) splice(f *fragment) {
	if o.gzip {
		deflate(o.compressor, &o.body, o.pending.Bytes())
		o.body.Write(f.deflated)
		o.crc = crc32.Update(crc32.Update(o.crc, crc32.IEEETable, o.pending.Bytes()), crc32.IEEETable, f.plain)
		o.size += uint32(o.pending.Len() + len(f.plain))
	} else {
		o.body.Write(o.pending.Bytes())
		o.body.Write(f.plain)
	}
	o.pending.Reset()
}

const (
	gzipHeader     = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"
	lastEmptyBlock = "\x03\x00"
)

var (
	htmlType     = []string{"text/html; charset=utf-8"}
	gzipEncoding = []string{"gzip"}
	byEncoding   = []string{"Accept-Encoding"}
)

// send writes nothing unless the whole page renders.
func send(w http.ResponseWriter, r *http.Request, status int, page templ.Component) error {
	o := outputs.Get().(*output)
	defer outputs.Put(o)
	o.pending.Reset()
	o.body.Reset()
	if o.gzip, o.crc, o.size = api.AcceptsGzip(r), 0, 0; o.gzip {
		o.body.WriteString(gzipHeader)
	}
	if err := page.Render(r.Context(), o); err != nil {
		return err
	}
	o.splice(&fragment{})
	header := w.Header()
	if o.gzip {
		o.body.Write(binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32([]byte(lastEmptyBlock), o.crc), o.size))
		header["Content-Encoding"] = gzipEncoding
	}
	header["Content-Type"], header["Vary"], header["Content-Length"] = htmlType, byEncoding, []string{strconv.Itoa(o.body.Len())}
	w.WriteHeader(status)
	api.WriteBody(w, r, o.body.Bytes())
	return nil
}
