package web

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"

	"orrery.internal/orrery/internal/api"
)

const maxLogo = 256 << 10

// inertPolicy is for what an author or an operator wrote: opened by itself, an SVG runs nothing and loads nothing.
const inertPolicy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"

var imageTypes = map[string]string{
	".svg": "image/svg+xml", ".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".webp": "image/webp", ".gif": "image/gif",
}

func imageType(name string) string { return imageTypes[strings.ToLower(path.Ext(name))] }

var (
	//go:embed assets/site.css
	css []byte
	//go:embed assets/site.js
	js []byte
	//go:embed assets/icon.svg
	iconSVG []byte

	stylesheet = newAsset(".css", "text/css; charset=utf-8", css)
	script     = newAsset(".js", "text/javascript; charset=utf-8", js)
	favicon    = newAsset(".svg", imageTypes[".svg"], iconSVG)
)

// asset has its content's hash in its path, so a browser keeps it for good.
type asset struct {
	path, mediaType string
	content         []byte
	gzipped         func() []byte
}

func newAsset(extension, mediaType string, content []byte) *asset {
	sum := sha256.Sum256(content)
	return &asset{fmt.Sprintf("/assets/%x%s", sum[:6], extension), mediaType, content, sync.OnceValue(func() []byte {
		var gzipped bytes.Buffer
		compressor, _ := gzip.NewWriterLevel(&gzipped, gzip.BestCompression) // the level is valid
		_, _ = compressor.Write(content)                                     // memory cannot fail
		_ = compressor.Close()
		return gzipped.Bytes()
	})}
}

func readLogo(file string) (*asset, error) {
	if imageType(file) == "" {
		return nil, errors.New("its name must end in .svg, .png, .jpg, .webp or .gif")
	}
	content, err := os.ReadFile(file)
	if len(content) > maxLogo {
		return nil, fmt.Errorf("%s is over %d KB", file, maxLogo>>10)
	}
	return newAsset(strings.ToLower(path.Ext(file)), imageType(file), content), err
}

func (s *Site) serveAsset(w http.ResponseWriter, r *http.Request) {
	for _, a := range []*asset{stylesheet, script, favicon, s.logo} {
		if a == nil || a.path != r.URL.Path {
			continue
		}
		header, content := w.Header(), a.content
		header.Set("Content-Type", a.mediaType)
		header.Set("Cache-Control", "public, max-age=31536000, immutable")
		header.Set("Content-Security-Policy", inertPolicy)
		if header["Vary"] = byEncoding; api.AcceptsGzip(r) {
			header["Content-Encoding"], content = gzipEncoding, a.gzipped()
		}
		_, _ = w.Write(content) // no one is left to tell
		return
	}
	http.NotFound(w, r)
}
