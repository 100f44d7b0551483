package api

import (
	"bytes"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"orrery.internal/orrery/internal/catalog"
	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/wire"
)

// These routes are the hot ones, so their fixed header values are made once.
var (
	jsonType     = []string{"application/json"}
	gzipType     = []string{"application/gzip"}
	gzipEncoding = []string{"gzip"}
	byEncoding   = []string{"Accept-Encoding"}
	byteRanges   = []string{"bytes"}
	// "private" keeps shared caches from serving what a token opened.
	revalidate = []string{"private, no-cache"}
	immutable  = []string{"private, max-age=31536000, immutable"}
)

// param undoes the escaping that chi leaves when a client escapes more than it must, such as a version's "+".
func param(r *http.Request, name string) string {
	value := chi.URLParam(r, name)
	if r.URL.RawPath != "" {
		value, _ = url.PathUnescape(value) // net/http has checked it
	}
	return value
}

func (a *api) findIndex(w http.ResponseWriter, r *http.Request) (*catalog.Index, error) {
	caller, err := a.identify(w, r)
	if err != nil {
		return nil, err
	}
	return a.Catalog.Index(r.Context(), caller, param(r, "marketplace"))
}

func (a *api) index(w http.ResponseWriter, r *http.Request) error {
	index, err := a.findIndex(w, r)
	if err != nil {
		return err
	}
	header := w.Header()
	header["Content-Type"], header["Cache-Control"], header["Vary"] = jsonType, revalidate, byEncoding
	content := index.Plain
	if acceptsGzip(r.Header.Get("Accept-Encoding")) && r.Header["Range"] == nil {
		content, header["Content-Encoding"] = index.Gzipped, gzipEncoding
	}
	// Weak, since it stands for both encodings.
	sendBytes(w, r, `W/"`+index.Hash+`"`, content)
	return nil
}

func acceptsGzip(accepted string) bool {
	for coding := range strings.SplitSeq(accepted, ",") {
		name, weight, weighted := strings.Cut(coding, ";")
		if strings.EqualFold(strings.TrimSpace(name), "gzip") {
			return !weighted || strings.ContainsAny(weight, "123456789")
		}
	}
	return false
}

func (a *api) indexSignature(w http.ResponseWriter, r *http.Request) error {
	index, err := a.findIndex(w, r)
	if err != nil {
		return err
	}
	return sendText(w, index.Signature)
}

func (a *api) releaseFile(w http.ResponseWriter, r *http.Request) error {
	caller, err := a.identify(w, r)
	if err != nil {
		return err
	}
	file, wantsSignature := strings.CutSuffix(param(r, "file"), wire.SignatureSuffix)
	version, isTarball := strings.CutSuffix(file, ".tar.gz")
	if !isTarball {
		return fault.NotFound.Errorf("a release's address ends in VERSION.tar.gz, and its signature's in VERSION.tar.gz.minisig")
	}
	ref := catalog.Ref{Marketplace: param(r, "marketplace"), Plugin: param(r, "plugin"), Version: version}
	if wantsSignature {
		signature, err := a.Catalog.Signature(r.Context(), caller, ref)
		if err != nil {
			return err
		}
		return sendText(w, signature)
	}
	tarball, err := a.Catalog.Tarball(r.Context(), caller, ref)
	if err != nil {
		return err
	}
	header, etag := w.Header(), `"`+tarball.SHA256+`"`
	header["Content-Type"], header["Cache-Control"], header["Accept-Ranges"] = gzipType, immutable, byteRanges
	if !tarball.State.Served() {
		header["Cache-Control"] = revalidate
	} else if startsDownload(r) {
		a.Catalog.Count(caller, tarball.Release)
	}
	if tarball.Stream == nil {
		sendBytes(w, r, etag, tarball.Content)
		return nil
	}
	header.Set("Etag", etag)
	http.ServeContent(w, r, "", time.Time{}, tarball.Stream)
	return nil
}

// startsDownload is false for a request that only checks a copy, or goes on with one.
func startsDownload(r *http.Request) bool {
	part := r.Header["Range"]
	return r.Method == http.MethodGet && r.Header["If-None-Match"] == nil && (part == nil || strings.HasPrefix(part[0], "bytes=0-"))
}

// sendBytes answers the two common requests itself, since http.ServeContent copies through a buffer.
func sendBytes(w http.ResponseWriter, r *http.Request, etag string, content []byte) {
	header, held := w.Header(), r.Header["If-None-Match"]
	header["Etag"] = []string{etag}
	switch {
	case r.Header["If-Match"] == nil && len(held) == 1 && held[0] == etag:
		delete(header, "Content-Encoding")
		w.WriteHeader(http.StatusNotModified)
	case r.Header["If-Match"] == nil && held == nil && r.Header["Range"] == nil:
		header["Content-Length"] = []string{strconv.Itoa(len(content))}
		writeJoined(w, r, content)
	default:
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	}
}
